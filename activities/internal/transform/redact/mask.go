package redact

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/penstock-db/penstock/drivers"
)

// mask appends the value with an X for each character but those that keep chooses by their position.
func mask(out, value []byte, keep func(position int) bool) []byte {
	for position := 0; len(value) > 0; position++ {
		_, width := utf8.DecodeRune(value)
		if keep(position) {
			out = append(out, value[:width]...)
		} else {
			out = append(out, 'X')
		}
		value = value[width:]
	}
	return out
}

func margins(arguments string) (left, right int, err error) {
	first, second, _ := strings.Cut(arguments, ",")
	left, leftOK := count(first)
	right, rightOK := count(second)
	if !leftOK || !rightOK {
		return 0, 0, errors.New("needs two numbers of characters, as in 2,4")
	}
	return left, right, nil
}

// maskInner keeps the margins. A value with nothing between them is masked whole.
func maskInner(arguments string, column drivers.Type) (Rule, error) {
	left, right, err := margins(arguments)
	if err != nil {
		return Rule{}, err
	}
	return Rule{Kind: drivers.Text, apply: func(out, value []byte) ([]byte, error) {
		end := utf8.RuneCount(value) - right
		return mask(out, value, func(at int) bool { return left < end && (at < left || at >= end) }), nil
	}}, readsText(column)
}

// maskOuter masks the margins.
func maskOuter(arguments string, column drivers.Type) (Rule, error) {
	left, right, err := margins(arguments)
	switch {
	case err != nil:
		return Rule{}, err
	case left+right == 0:
		return Rule{}, errors.New("would mask nothing")
	}
	return Rule{Kind: drivers.Text, apply: func(out, value []byte) ([]byte, error) {
		end := utf8.RuneCount(value) - right
		return mask(out, value, func(at int) bool { return left <= at && at < end }), nil
	}}, readsText(column)
}
