package flatfile

import (
	"bytes"
	"regexp"
	"slices"
)

// look is what a cell seems to be before any flag is applied, by which a header is told from a row.
// Other figures, such as 9:05, $5 or 10.0.0.1, have their pattern for a look.
type look string

const (
	lookNull   look = "null"
	lookText   look = "text"
	lookNumber look = "number"
	// lookYear is a number that often names a column.
	lookYear  look = "year"
	lookDate  look = "date"
	lookBool  look = "boolean"
	lookUUID  look = "uuid"
	lookEmail look = "email"
)

var (
	nullWords = []string{"", `\n`, "null", "na", "n/a", "#n/a", "nan", "none", "-"}
	year      = regexp.MustCompile(`^(19|20)\d\d$`)
	email     = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\pL+$`)
	figures   = regexp.MustCompile(`^\PL*\d\PL*$`)
	figure    = regexp.MustCompile(`^[-+]?\d[\d.,]*|\d[\d.,]*`)
)

func looks(c cell) look {
	const longest = 256
	value := trim(c.text)
	if len(value) > longest {
		return lookText
	}
	_, point := parseNumber(value, '.', true)
	_, comma := parseNumber(value, ',', true)
	_, problem := parseMoment(value, "")
	switch lower := bytes.ToLower(value); {
	case slices.Contains(nullWords, string(lower)):
		return lookNull
	case year.Match(value):
		return lookYear
	case point || comma:
		return lookNumber
	case problem != flawDate:
		return lookDate
	case spreadsheetBool(value) != nil:
		return lookBool
	case uuid.Match(lower):
		return lookUUID
	case email.Match(value):
		return lookEmail
	case figures.Match(value):
		return look(figure.ReplaceAll(value, []byte("9")))
	}
	return lookText
}

// value reports whether the look is a value's rather than a name's.
func (l look) value() bool { return l != lookText && l != lookNull && l != lookYear }

// tally counts the looks of the cells below one of a line's, but for NULLs. A year is also a number.
type tally struct {
	count map[look]int
	total int
}

func tallyBelow(lines []record, at int) tally {
	c := tally{count: map[look]int{}}
	for _, r := range lines[1:] {
		if at >= len(r.cells) {
			continue
		}
		l := looks(r.cells[at])
		if l == lookNull {
			continue
		}
		if c.count[l]++; l == lookYear {
			c.count[lookNumber]++
		}
		c.total++
	}
	return c
}

func (c tally) mostly(l look) bool { return 2*c.count[l] > c.total }

// holds reports whether a cell with this look could be one more of the column's values.
func (c tally) holds(l look) bool {
	return l.value() && c.count[l] > 0 || l == lookYear && c.mostly(lookYear)
}

// standsOut reports whether the first line has, above a column of values, a cell that is none of them.
func standsOut(lines []record) bool {
	for at, cell := range lines[0].cells {
		l := looks(cell)
		if l == lookNull {
			continue
		}
		below := tallyBelow(lines, at)
		for kind := range below.count {
			if kind.value() && below.mostly(kind) && !below.holds(l) {
				return true
			}
		}
	}
	return false
}

// likeARow reports whether the first line has a value like those below it. One is enough, since any
// other cell of a row may be a stand-in such as "unknown".
func likeARow(lines []record) bool {
	var alike []cell
	// lone counts the values with nothing below them, and unlike those with something else.
	var lone, unlike int
	for at, cell := range lines[0].cells {
		l := looks(cell)
		if l == lookText || l == lookNull {
			continue
		}
		switch below := tallyBelow(lines, at); {
		case below.holds(l):
			alike = append(alike, cell)
		case below.total > 0:
			unlike++
		case l.value():
			lone++
		}
	}
	if len(alike) > 0 && !countUp(alike) {
		return true
	}
	return (len(alike) > 0 || lone > 0 && unlike == 0) && !standsOut(lines)
}

// countUp reports whether the cells number columns, as in pupil,1,2,3,total.
func countUp(cells []cell) bool {
	const fewest = 3
	first := atoi(trim(cells[0].text))
	for i, c := range cells {
		if atoi(trim(c.text)) != first+i {
			return false
		}
	}
	return len(cells) >= fewest && (first == 0 || first == 1)
}
