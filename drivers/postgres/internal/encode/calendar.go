package encode

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	microsPerDay  = secondsPerDay * 1_000_000
	// epochDay is 2000-01-01, from which PostgreSQL counts, in days since 1970.
	epochDay = 10957
)

// small reads a number of at most nine digits.
func small(text []byte) (int, bool) {
	number, ok := digits(text)
	return int(number), ok && len(text) <= 9 //nolint:gosec // checked
}

// day reads a date that begins the text, whose era may end it. It returns what lies between them.
func day(text []byte) (days int64, rest []byte, ok bool) {
	text, ancient := bytes.CutSuffix(text, []byte(" BC"))
	dash := bytes.IndexByte(text, '-')
	if dash < 4 || len(text) < dash+6 || text[dash+3] != '-' {
		return 0, nil, false
	}
	year, yearOK := small(text[:dash])
	month, monthOK := small(text[dash+1 : dash+3])
	date, dateOK := small(text[dash+4 : dash+6])
	ok = yearOK && monthOK && dateOK && year > 0 && month >= 1 && month <= 12 && date >= 1
	if ancient {
		year = 1 - year
	}
	midnight := time.Date(year, time.Month(month), date, 0, 0, 0, 0, time.UTC)
	return midnight.Unix()/secondsPerDay - epochDay, text[dash+6:], ok && (date <= 28 || midnight.Day() == date)
}

// clock reads hours, minutes, seconds and up to six more digits, as microseconds.
func clock(text []byte) (int64, bool) {
	colon := bytes.IndexByte(text, ':')
	if colon < 2 || len(text) < colon+6 || text[colon+3] != ':' {
		return 0, false
	}
	hours, hoursOK := small(text[:colon])
	minutes, minutesOK := small(text[colon+1 : colon+3])
	seconds, secondsOK := small(text[colon+4 : colon+6])
	micros := (int64(hours)*3600 + int64(minutes*60+seconds)) * 1_000_000
	ok := hoursOK && minutesOK && secondsOK && minutes < 60 && seconds < 60
	rest := text[colon+6:]
	if len(rest) == 0 {
		return micros, ok
	}
	fraction, fractionOK := digits(rest[1:])
	if !fractionOK || rest[0] != '.' || len(rest) > 7 {
		return 0, false
	}
	return micros + int64(fraction*powers[7-len(rest)]), ok //nolint:gosec // six digits
}

func appendSigned(to []byte, number int64) []byte {
	return binary.BigEndian.AppendUint64(to, uint64(number)) //nolint:gosec // two's complement
}

func appendDate(to, value []byte) ([]byte, bool) {
	days, rest, ok := day(value)
	ok = ok && len(rest) == 0 && days < math.MaxInt32 && days > math.MinInt32
	switch string(value) {
	case "infinity":
		days, ok = math.MaxInt32, true
	case "-infinity":
		days, ok = math.MinInt32, true
	}
	return binary.BigEndian.AppendUint32(to, uint32(days)), ok //nolint:gosec // two's complement
}

func appendTimestamp(to, value []byte) ([]byte, bool) {
	switch string(value) {
	case "infinity":
		return appendSigned(to, math.MaxInt64), true
	case "-infinity":
		return appendSigned(to, math.MinInt64), true
	}
	days, rest, ok := day(value)
	if !ok || len(rest) == 0 || rest[0] != ' ' || max(days, -days) >= math.MaxInt64/microsPerDay {
		return to, false
	}
	micros, ok := clock(rest[1:])
	return appendSigned(to, days*microsPerDay+micros), ok && micros < microsPerDay
}

func appendTime(to, value []byte) ([]byte, bool) {
	micros, ok := clock(value)
	return appendSigned(to, micros), ok && micros <= microsPerDay
}

// appendInterval writes microseconds, and neither days nor months.
func appendInterval(to, value []byte) ([]byte, bool) {
	value, negative := bytes.CutPrefix(value, []byte("-"))
	micros, ok := clock(value)
	if negative {
		micros = -micros
	}
	return appendSigned(appendSigned(to, micros), 0), ok
}
