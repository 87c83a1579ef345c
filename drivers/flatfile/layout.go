package flatfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

// layout is how a delimited file is written, as its first lines show.
type layout struct {
	dialect
	// line is the header's. header holds its cells, trimmed, and names the columns that they give.
	line   int64
	header []cell
	names  []string
	// width counts the empty cells at the end of each line too.
	width int
	notes []drivers.Note
}

// record is one of the first lines of a file.
type record struct {
	line  int64
	cells []cell
}

// sample is the first records of a file under one delimiter, and the failure that ended them.
type sample struct {
	delimiter byte
	records   []record
	failure   error
}

var (
	flawEmpty  = &flaw{"is the end of the file, and no header was found.", "Export the file again, or check --header-line."}
	flawBinary = &flaw{
		"is not plain text: it holds NUL or is a workbook.",
		"Save a workbook as CSV. For UTF-16 with no byte-order mark, pass --encoding utf-16le.",
	}
)

func (f *file) readLayout() (*layout, error) {
	best, err := f.chooseDelimiter()
	if err != nil {
		return nil, err
	}
	at := best.at
	switch {
	case at < 0 && best.failure != nil:
		return nil, best.failure
	case at < 0:
		return nil, f.refuse(flawEmpty, int64(len(best.records))+1, "", nil)
	case best.doubt != nil:
		return nil, f.refuse(best.doubt, best.records[at].line, "", nil)
	}
	header, body := best.records[at], best.records[at+1:]
	if f.options.Header == 0 && couldBeOneColumn(best.records[:at], best.records[at:], best.expected) {
		return nil, f.refuse(flawOneColumn, best.records[slices.IndexFunc(best.records, record.used)].line, "", nil)
	}
	l := &layout{dialect: dialect{delimiter: best.delimiter, literal: f.options.Quote == "none"}, line: header.line}
	if l.padded = padded(header.cells); l.padded {
		l.notes = append(l.notes, f.note("a space follows each delimiter of the header, so such spaces are dropped in the rows too."))
		again, err := f.sample(l.dialect)
		if err != nil {
			return nil, err
		}
		if at >= len(again.records) {
			return nil, again.failure
		}
		header, body = again.records[at], again.records[at+1:]
	}
	if slices.ContainsFunc(best.records[:at], record.used) {
		l.notes = append(l.notes, f.note("line %d is the header, and what stands above it is skipped. To choose another, pass --header-line.", l.line))
	}
	if err := l.name(header.cells, body); err != nil {
		return nil, f.refuse(err, l.line, "", nil)
	}
	return l, nil
}

// name takes the columns from the header. One with no name is called after its position, unless
// it is an empty one at the end.
func (l *layout) name(header []cell, body []record) error {
	columns := len(header)
	used := func(r record) bool { return len(r.cells) == len(header) && !r.cells[columns-1].empty() }
	for header[columns-1].empty() && !slices.ContainsFunc(body, used) {
		columns--
	}
	l.width = len(header)
	if !slices.ContainsFunc(body, func(r record) bool { return r.used() && len(r.cells) != columns+1 }) {
		// Every row ends in a delimiter.
		l.width = max(l.width, columns+1)
	}
	seen := map[string]int{}
	for i, c := range header[:columns] {
		c.text = trim(c.text)
		name := string(c.text)
		if name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		if first, repeated := seen[strings.ToLower(name)]; repeated {
			return &flaw{
				fmt.Sprintf("is the header, and repeats the name of column %d in column %d.", first, i+1),
				"Rename one of them. If another line is the header, pass --header-line.",
			}
		}
		seen[strings.ToLower(name)] = i + 1
		l.header, l.names = append(l.header, c), append(l.names, name)
	}
	return nil
}

func padded(header []cell) bool {
	return len(header) > 1 && !header[1].empty() && !slices.ContainsFunc(header[1:], func(c cell) bool {
		return !c.empty() && (c.form != bare || c.text[0] != ' ')
	})
}

func (f *file) sample(d dialect) (sample, error) {
	const lines, bytesRead = 50, 1 << 20
	s := sample{delimiter: d.delimiter}
	t, err := f.open(mark{}, 0)
	if err != nil {
		return s, err
	}
	defer t.Close() //nolint:errcheck // only read
	in, header := newSplitter(t, d), int64(f.options.Header)
	for in.line <= header+lines && (in.Offset < bytesRead || in.line <= header+1) {
		err := in.split()
		if errors.Is(err, io.EOF) {
			break
		}
		if first, _, _ := bytes.Cut(in.record, []byte("\n")); in.start == 1 && (bytes.IndexByte(first, 0) >= 0 || bytes.HasPrefix(first, []byte("PK\x03\x04"))) {
			return s, f.refuse(flawBinary, 1, "", nil)
		}
		if err != nil {
			s.failure = f.refuse(err, in.start, "", in.record)
			// No other delimiter mends these.
			if !errors.Is(err, flawOpenQuote) && !errors.Is(err, flawAfterQuote) && !errors.Is(err, flawWide) {
				return s, s.failure
			}
			break
		}
		cells := slices.Clone(in.cells)
		for i := range cells {
			cells[i].text = bytes.Clone(cells[i].text)
		}
		s.records = append(s.records, record{in.start, cells})
	}
	return s, nil
}
