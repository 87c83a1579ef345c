package redact

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/penstock-db/penstock/drivers"
)

// truncate keeps the first N characters.
func truncate(arguments string, column drivers.Type) (Rule, error) {
	keep, ok := count(arguments)
	switch {
	case !ok:
		return Rule{}, errors.New("needs a number of characters up to 65535, as in truncate:3")
	case column.Length > 0 && int64(keep) >= column.Length, column.MaxBytes > 0 && int64(keep) >= column.MaxBytes:
		return Rule{}, errors.New("would keep every value of " + column.Native + " whole")
	}
	return Rule{
		Kind: drivers.Text, Extremes: extremes(strings.Repeat("x", keep)),
		apply: func(out, value []byte) ([]byte, error) {
			end := 0
			for n := 0; n < keep && end < len(value); n++ {
				_, width := utf8.DecodeRune(value[end:])
				end += width
			}
			return append(out, value[:end]...), nil
		},
	}, readsText(column)
}
