package flatfile

import (
	"bytes"
	"regexp"
	"slices"
)

var (
	flawNoHeader = &flaw{
		"should be the header, but looks like a row.",
		"Add a line that names the columns. If it is the header, pass its number to --header-line.",
	}
	flawTwoHeaders = &flaw{
		"and the next could each be the header.",
		"Pass the right one's number to --header-line.",
	}
	year = regexp.MustCompile(`^(19|20)\d\d$`)
)

// findHeader returns the position of the header among the first records, or -1, and a reason to
// doubt it. chosen is the line that the user named, or zero.
func findHeader(records []record, chosen int64) (at int, doubt *flaw) {
	if chosen > 0 {
		return slices.IndexFunc(records, func(r record) bool { return r.line == chosen && filled(r.cells) > 0 }), nil
	}
	first := slices.IndexFunc(records, func(r record) bool { return filled(r.cells) > 0 && !separatorHint(r) })
	if first < 0 {
		return -1, nil
	}
	at = first + belowTitle(records[first:])
	header := records[at].cells
	next := slices.IndexFunc(records[at+1:], func(r record) bool { return filled(r.cells) > 0 })
	if next < 0 {
		return at, nil
	}
	switch row := records[at+1+next].cells; {
	case len(row) != len(header):
	case alike(header, row):
		return at, flawNoHeader
	case filled(header[1:]) < filled(row[1:]) && names(row):
		return at, flawTwoHeaders
	}
	return at, nil
}

// separatorHint reports whether the record is the line sep=; that tells Excel the delimiter.
func separatorHint(r record) bool {
	return r.line == 1 && bytes.HasPrefix(r.cells[0].text, []byte("sep=")) && len(r.cells[0].text) <= len("sep=;")
}

// belowTitle returns the position of a header that stands below a title, or zero. Such a header
// has only names, and more of them than any line above it has cells. A line of several cells could
// be a header whose rows are too long, so it is a title only if it is a comment or a blank line follows.
func belowTitle(records []record) int {
	const tallest = 20
	widest, apart := 0, true
	for at, r := range records[:min(len(records), tallest)] {
		n := filled(r.cells)
		switch {
		case n == 0:
			apart = true
			continue
		case at > 0 && n > max(widest, 1) && apart && names(r.cells) && usual(records[at:], records[:at]):
			return at
		case bytes.HasPrefix(r.cells[0].text, []byte("# ")):
			n = 1
		case n > 1:
			apart = false
		}
		widest = max(widest, n)
	}
	return 0
}

// usual reports whether most of a table's lines are as wide as its header, so that one long line in
// a file of one column is not taken for a header.
func usual(table, title []record) bool {
	same, other := 0, 0
	for _, r := range table {
		if len(r.cells) == len(table[0].cells) {
			same++
		} else if filled(r.cells) > 0 {
			other++
		}
	}
	return same > other && (same > 1 || filled(title[len(title)-1].cells) == 0)
}

// couldBeOneColumn reports whether a title may as well be the header of one column, whose values
// happen to hold the delimiter.
func couldBeOneColumn(title, body []record) bool {
	return len(title) == 1 && len(title[0].cells) == 1 && filled(title[0].cells) == 1 && !separatorHint(title[0]) &&
		!slices.ContainsFunc(body, func(r record) bool { return !names(r.cells) })
}

// names reports whether the cells could all be names of columns, with empty ones only at the end.
func names(cells []cell) bool {
	n := filled(cells)
	return !slices.ContainsFunc(cells[:n], func(c cell) bool { return c.empty() || looks(c) != classText })
}

// alike reports whether two lines have numbers and dates in the same columns, and some.
func alike(header, row []cell) bool {
	values := 0
	for i, c := range header {
		switch {
		case c.empty() || row[i].empty() || year.Match(trim(c.text)) || year.Match(trim(row[i].text)):
		case looks(c) != looks(row[i]):
			return false
		case looks(c) != classText:
			values++
		}
	}
	return values > 0
}

// looks tells numbers and dates from text. A year is often the name of a column, so it is text.
func looks(c cell) class {
	value := trim(c.text)
	if _, ok := parseNumber(value, '.', false); ok && !year.Match(value) {
		return classNumber
	}
	if _, problem := parseMoment(value, ""); problem != flawDate {
		return classDate
	}
	return classText
}
