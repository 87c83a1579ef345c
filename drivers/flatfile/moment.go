package flatfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	flawDate      = &flaw{"has a value there that is not a date.", "Write it as YYYY-MM-DD, with a time as HH:MM:SS." + orNull}
	flawDateOrder = &flaw{"has a date there whose day and month could be either way round.", "Pass --date-order dmy or --date-order mdy."}
	flawCentury   = &flaw{"has a date there with no century.", "Save the file with years of four digits."}
	flawCalendar  = &flaw{"has a date there that is not in the calendar.", "Correct it, or check --date-order."}
)

// moment is a date, with a clock and an offset if they were written.
type moment struct {
	year, month, day int
	clock
	timed, zoned bool
	offset       time.Duration
}

// clock is a time of day. Its fraction is digits.
type clock struct {
	hour, minute, second int
	fraction             []byte
}

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	yearLast  = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)`)
	dayName   = regexp.MustCompile(`^(\d\d?)[- ]([A-Za-z]{3,9})[- ](\d{4}|\d\d)`)
	nameDay   = regexp.MustCompile(`^([A-Za-z]{3,9}) (\d\d?),? (\d{4})`)
)

// parseMoment reads a date and what follows it. order is the user's, if any.
func parseMoment(in []byte, order string) (moment, *flaw) {
	const longest = 64
	if len(in) > longest {
		return moment{}, flawDate
	}
	m, rest, problem := parseDate(in, order)
	if problem == flawDate {
		return m, problem
	}
	if len(rest) > 0 {
		if rest[0] != ' ' && rest[0] != 'T' {
			return m, flawDate
		}
		if m.clock, rest, m.timed = parseClock(rest[1:]); !m.timed || m.hour > 23 {
			return m, flawDate
		}
	}
	if len(rest) > 0 {
		if m.offset, m.zoned = parseOffset(bytes.TrimPrefix(rest, []byte(" "))); !m.zoned {
			return m, flawDate
		}
	}
	if problem == nil && !m.inCalendar() {
		problem = flawCalendar
	}
	return m, problem
}

func parseDate(in []byte, order string) (m moment, rest []byte, problem *flaw) {
	const iso = len("2006-01-02")
	if len(in) >= iso && in[4] == '-' && in[7] == '-' {
		if m.year, m.month, m.day = atoi(in[:4]), atoi(in[5:7]), atoi(in[8:iso]); m.year|m.month|m.day >= 0 {
			return m, in[iso:], nil
		}
	}
	var part [][]byte
	var years []byte
	if part = yearFirst.FindSubmatch(in); part != nil {
		years, m.month, m.day = part[1], atoi(part[2]), atoi(part[3])
	} else if part = yearLast.FindSubmatch(in); part != nil {
		years, m.day, m.month = part[4], atoi(part[1]), atoi(part[3])
		switch {
		case order == "mdy", order == "" && m.month > 12:
			m.day, m.month = m.month, m.day
		case order == "" && m.day <= 12 && m.day != m.month:
			problem = flawDateOrder
		}
	} else if part = dayName.FindSubmatch(in); part != nil {
		years, m.day, m.month = part[3], atoi(part[1]), monthNamed(part[2])
	} else if part = nameDay.FindSubmatch(in); part != nil {
		years, m.day, m.month = part[3], atoi(part[2]), monthNamed(part[1])
	}
	if part == nil || m.month < 0 {
		return m, nil, flawDate
	}
	if m.year = atoi(years); len(years) == 2 {
		problem = flawCentury
	}
	return m, in[len(part[0]):], problem
}

func monthNamed(name []byte) int {
	for month := time.January; month <= time.December; month++ {
		if strings.EqualFold(string(name), month.String()) || strings.EqualFold(string(name), month.String()[:3]) {
			return int(month)
		}
	}
	return -1
}

// parseClock reads H:MM, with seconds, a fraction and AM or PM if they are there. The hours are not bounded.
func parseClock(in []byte) (c clock, rest []byte, ok bool) {
	hours, rest := digits(in)
	if len(hours) == 0 || len(hours) > 9 || len(rest) < len(":00") || rest[0] != ':' {
		return c, nil, false
	}
	c.hour, c.minute, rest = atoi(hours), atoi(rest[1:3]), rest[3:]
	if len(rest) >= len(":00") && rest[0] == ':' {
		if c.second, rest = atoi(rest[1:3]), rest[3:]; len(rest) > 1 && rest[0] == '.' {
			if c.fraction, rest = digits(rest[1:]); len(c.fraction) == 0 {
				return c, nil, false
			}
		}
	}
	if half := bytes.TrimLeft(rest, " \u202f"); len(half) >= 2 && half[1]|0x20 == 'm' && (half[0]|0x20 == 'a' || half[0]|0x20 == 'p') {
		if c.hour > 12 {
			return c, nil, false
		}
		if c.hour, rest = c.hour%12, half[2:]; half[0]|0x20 == 'p' {
			c.hour += 12
		}
	}
	return c, rest, c.minute|c.second >= 0 && c.minute < 60 && c.second < 60
}

// parseOffset reads Z, UTC, GMT, +02, +0200 or +02:00.
func parseOffset(in []byte) (time.Duration, bool) {
	if word := string(in); word == "Z" || word == "UTC" || word == "GMT" {
		return 0, true
	}
	if len(in) < len("+00") || in[0] != '+' && in[0] != '-' {
		return 0, false
	}
	hours, minutes := atoi(in[1:3]), 0
	if len(in) > len("+00") {
		rest := bytes.TrimPrefix(in[3:], []byte(":"))
		if minutes = atoi(rest); len(rest) != 2 {
			return 0, false
		}
	}
	offset := time.Duration(hours*60+minutes) * time.Minute
	if in[0] == '-' {
		offset = -offset
	}
	return offset, hours|minutes >= 0 && hours < 24 && minutes < 60
}

// atoi reads a few digits. It is negative for anything else.
func atoi(run []byte) int {
	n := 0
	for _, digit := range run {
		if digit-'0' > 9 {
			return -1
		}
		n = n*10 + int(digit-'0')
	}
	return n
}

func (m moment) inCalendar() bool {
	return m.year > 0 && m.month > 0 && m.month <= 12 && m.day > 0 && (m.day <= 28 || m.wall().Day() == m.day)
}

// wall is the date and the clock, in whole seconds, as if in UTC.
func (m moment) wall() time.Time {
	return time.Date(m.year, time.Month(m.month), m.day, m.hour, m.minute, m.second, 0, time.UTC)
}

func (m *moment) set(t time.Time) {
	year, month, day := t.Date()
	m.year, m.month, m.day = year, int(month), day
	m.hour, m.minute, m.second = t.Clock()
}

func (m moment) appendDate(out []byte) []byte {
	out = appendTwo(appendTwo(out, m.year/100), m.year%100)
	return appendTwo(append(appendTwo(append(out, '-'), m.month), '-'), m.day)
}

func (c clock) appendTo(out []byte) []byte {
	out = appendTwo(append(appendTwo(append(appendTwo(out, c.hour), ':'), c.minute), ':'), c.second)
	if fraction := bytes.TrimRight(c.fraction, "0"); len(fraction) > 0 {
		out = append(append(out, '.'), fraction...)
	}
	return out
}

// scale is the number of fraction digits that matter.
func (c clock) scale() int { return len(bytes.TrimRight(c.fraction, "0")) }

func appendTwo(out []byte, n int) []byte {
	if n >= 100 {
		return strconv.AppendInt(out, int64(n), 10)
	}
	return append(out, byte('0'+n/10), byte('0'+n%10)) //nolint:gosec // digits
}
