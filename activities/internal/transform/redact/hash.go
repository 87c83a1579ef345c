package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

// distinctDigits of a hash are 80 bits: a billion rows then collide once in a million migrations.
const distinctDigits = 20

func hashRule(column drivers.Type, apply func(out, value []byte) ([]byte, error)) (Rule, error) {
	rule := Rule{
		Kind: kindOf(column, drivers.Bytes), Extremes: extremes(strings.Repeat("f", 2*sha256.Size)),
		Distinct: distinctDigits, apply: apply,
	}
	if column.Kind == drivers.Bytes {
		return rule, nil
	}
	return rule, readsText(column)
}

func hashSHA256(_ string, column drivers.Type) (Rule, error) {
	return hashRule(column, func(out, value []byte) ([]byte, error) {
		sum := sha256.Sum256(value)
		return hex.AppendEncode(out, sum[:]), nil
	})
}

func hashHMAC(_ string, column drivers.Type) (Rule, error) {
	rule, err := hashRule(column, func(out, mac []byte) ([]byte, error) { return hex.AppendEncode(out, mac), nil })
	rule.Keyed = true
	return rule, err
}
