package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/auditfile"
)

// objects reads NDJSON with encoding/json.
type objects struct {
	lines   *bufio.Scanner
	number  int
	columns map[string]int
	members map[string]json.RawMessage
	out     []field
}

func newObjects(in io.Reader, table *drivers.Table) *objects {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), auditfile.Limit+1)
	lines.Split(splitLines)
	return &objects{lines: lines, columns: positions(table), members: map[string]json.RawMessage{}, out: make([]field, len(table.Columns))}
}

// splitLines is bufio.ScanLines that also ends a line at a lone CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	if at := bytes.IndexAny(data, "\r\n"); at >= 0 && at+1 < len(data) && data[at] == '\r' && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (o *objects) line() int { return o.number }

func (o *objects) fields() ([]field, error) {
	for o.number++; o.lines.Scan(); o.number++ {
		if line := bytes.TrimSpace(bytes.TrimPrefix(o.lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			return o.out, o.decode(line)
		}
	}
	if err := o.lines.Err(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

func (o *objects) decode(line []byte) error {
	if !utf8.Valid(line) {
		return errEncoding
	}
	clear(o.members)
	clear(o.out)
	if line[0] != '{' || json.Unmarshal(line, &o.members) != nil {
		return errors.New("not one JSON object")
	}
	for key, value := range o.members {
		at, wanted := o.columns[strings.ToLower(key)]
		if !wanted || string(value) == "null" {
			continue
		}
		if o.out[at].present {
			return errors.New("two keys for one column")
		}
		f := field{present: true, json: string(value)}
		if f.text = f.json; value[0] == '"' && json.Unmarshal(value, &f.text) != nil {
			return errors.New("a broken string")
		}
		o.out[at] = f
	}
	return nil
}
