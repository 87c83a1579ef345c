package redact

import (
	"bytes"
	"unicode/utf8"

	"github.com/penstock-db/penstock/drivers"
)

// maskEmail keeps the first character and the domain. What is not one address is masked whole.
func maskEmail(_ string, column drivers.Type) (Rule, error) {
	return Rule{Kind: drivers.Text, apply: func(out, value []byte) ([]byte, error) {
		name, domain, found := bytes.Cut(value, []byte("@"))
		if !found || len(name) == 0 || bytes.ContainsAny(domain, "@,; \t\r\n") {
			return mask(out, value, func(int) bool { return false }), nil
		}
		length := utf8.RuneCount(name)
		return mask(out, value, func(at int) bool { return at >= length || at == 0 && length > 1 }), nil
	}}, readsText(column)
}
