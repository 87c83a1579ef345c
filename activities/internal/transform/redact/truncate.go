package redact

import (
	"errors"
	"strings"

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
			head, _, _ := cut(value, keep, 0)
			return append(out, head...), nil
		},
	}, readsText(column)
}
