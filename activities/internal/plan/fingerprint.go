package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/penstock-db/penstock/drivers"
)

// Fingerprint stands for the whole plan of the table, but for its estimates.
func (t *Table) Fingerprint() string {
	bare := *t
	bare.From, bare.To = withoutEstimates(t.From), withoutEstimates(t.To)
	bare.To.Storage = ""
	return Hash(bare)
}

// RowsFingerprint stands for all in the table's plan that decides which rows the target holds.
// While it stays the same, a change of plan needs no reload.
func (t *Table) RowsFingerprint() string {
	bare := *t
	bare.From, bare.To = withoutTrim(t.From), withoutTrim(t.To)
	return bare.Fingerprint()
}

func (s selection) digest() string {
	tables := make([]drivers.Table, len(s.tables))
	for i, table := range s.tables {
		tables[i] = withoutEstimates(table)
	}
	return Hash([]string{Hash(tables), Hash(s.objects), Hash(s.refusals), Hash(s.notes)})
}

func withoutEstimates(table drivers.Table) drivers.Table {
	table.Rows, table.Bytes = 0, 0
	return table
}

// withoutTrim leaves out defaults, comments and the indexes that are not unique.
func withoutTrim(table drivers.Table) drivers.Table {
	table.Comment = ""
	table.Indexes = slices.DeleteFunc(slices.Clone(table.Indexes), func(index drivers.Index) bool { return !index.Unique })
	table.Columns = slices.Clone(table.Columns)
	for i := range table.Columns {
		table.Columns[i].Default, table.Columns[i].Comment = "", ""
	}
	return table
}

// Hash returns 32 hexadecimal digits that stand for a value's JSON.
func Hash[T any](value T) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // the plan's types are plain data
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
