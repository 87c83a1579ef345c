package transform

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/penstock-db/penstock/drivers"
)

var (
	invalidJSON = unfit("text", "text that is not JSON")
	repeatedKey = unfit("text", "JSON that repeats a key, of which the target would keep one")
	halfPair    = unfit("text", "JSON with half of a surrogate pair, which is no character")
	longNumber  = unfit("text", "JSON with a number that the target would round")
	deepJSON    = unfit("text", "JSON that is nested more than %d deep", deepest)

	escapedNUL = []byte(`\u0000`)
)

// deepest is the nesting allowed by the targets without BigNumbers.
const deepest = 100

// indexEscapedNUL finds \u0000 where its backslash is not itself escaped.
func indexEscapedNUL(document []byte) int {
	for at := 0; at < len(document); at += 2 {
		next := bytes.IndexByte(document[at:], '\\')
		if next < 0 {
			break
		}
		if at += next; bytes.HasPrefix(document[at:], escapedNUL) {
			return at
		}
	}
	return -1
}

func jsonChecks(from, to drivers.Type) []step {
	var steps []step
	if from.Holds.Has(drivers.Verbatim) {
		steps = append(steps, check(invalidText, utf8.Valid), check(invalidJSON, json.Valid))
	}
	if from.Holds.Has(drivers.NUL) && !to.Holds.Has(drivers.NUL) {
		steps = append(steps, check(nulInText, func(value []byte) bool { return indexEscapedNUL(value) < 0 }))
	}
	parsed := !to.Holds.Has(drivers.Verbatim)
	walk := &jsonWalk{strings: parsed && from.Holds.Has(drivers.Verbatim), numbers: parsed && !to.Holds.Has(drivers.BigNumbers)}
	if walk.strings || walk.numbers {
		steps = append(steps, walk.step)
	}
	return steps
}

// jsonWalk finds what a target's parser would lose of a valid document.
type jsonWalk struct {
	strings, numbers bool
	// keys holds those of every open object, and starts says where each open object or array begins in it.
	keys   [][]byte
	starts []int
}

func (w *jsonWalk) step(document []byte) ([]byte, *misfit) {
	w.keys, w.starts = w.keys[:0], w.starts[:0]
	var text []byte
	for at := 0; at < len(document); at++ {
		switch c := document[at]; {
		case c == '"':
			end := stringEnd(document, at)
			if text, at = document[at:end], end-1; w.strings && !wholePairs(text) {
				return nil, halfPair
			}
		case c == ':' && w.strings:
			w.keys = append(w.keys, unescape(text))
		case c == '{' || c == '[':
			if w.starts = append(w.starts, len(w.keys)); w.numbers && len(w.starts) > deepest {
				return nil, deepJSON
			}
		case (c == '}' || c == ']') && len(w.starts) > 0:
			if w.closeRepeats() {
				return nil, repeatedKey
			}
		case w.numbers && (c == '-' || '0' <= c && c <= '9'):
			end := len(document) - len(bytes.TrimLeft(document[at:], "0123456789.eE+-"))
			if !storable(document[at:end]) {
				return nil, longNumber
			}
			at = end - 1
		}
	}
	return document, nil
}

// closeRepeats ends an object or an array, and reports whether it had a key twice.
func (w *jsonWalk) closeRepeats() bool {
	start := w.starts[len(w.starts)-1]
	keys := w.keys[start:]
	w.keys, w.starts = w.keys[:start], w.starts[:len(w.starts)-1]
	slices.SortFunc(keys, bytes.Compare)
	return len(slices.CompactFunc(keys, bytes.Equal)) < len(keys)
}

// stringEnd returns the position after the string that opens at start.
func stringEnd(document []byte, start int) int {
	for at := start + 1; at < len(document); at++ {
		switch document[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(document)
}

func unescape(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	return []byte(text)
}

// wholePairs reports whether every escaped surrogate of a valid string has its other half.
func wholePairs(text []byte) bool {
	for at := bytes.IndexByte(text, '\\'); at >= 0; at = bytes.IndexByte(text, '\\') {
		first, width := escapedUnit(text[at:]), 2
		if utf16.IsSurrogate(first) {
			if width = 12; utf16.DecodeRune(first, escapedUnit(text[at+6:])) == utf8.RuneError {
				return false
			}
		}
		text = text[at+width:]
	}
	return true
}

// escapedUnit reads \uXXXX, and gives zero for anything else.
func escapedUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit)
}

// storable reports whether a target without BigNumbers keeps a number: as a double, or as a decimal
// of at most 65 digits, 30 of them after the point.
func storable(number []byte) bool {
	const mostDigits, mostFraction = 65, 30
	digits, exponent := number, 0
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		power, err := strconv.ParseInt(string(number[at+1:]), 10, 16)
		if err != nil {
			return false
		}
		digits, exponent = number[:at], int(power)
	}
	first, last, zero := digitPlaces(digits)
	whole, fraction := max(first+exponent, 1), max(-last-exponent, 0)
	return zero || fraction <= mostFraction && whole+fraction <= mostDigits || survivesFloat(number, 64)
}
