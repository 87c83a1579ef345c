package drivers

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Row holds one value for each column of a Table, in the canonical text of its Kind.
// A nil value is NULL; an empty one is not nil.
type Row [][]byte

// Emit takes one row. The row and its values are borrowed: they are valid only during the call.
// The callee may replace a value in the row, but never writes into one.
type Emit func(Row) error

// Clone copies the row and its values.
func (r Row) Clone() Row {
	buffer := make([]byte, 0, r.Size()+1)
	clone := make(Row, len(r))
	for i, value := range r {
		if value != nil {
			start := len(buffer)
			buffer = append(buffer, value...)
			clone[i] = buffer[start:len(buffer):len(buffer)]
		}
	}
	return clone
}

// Size is the number of bytes in the row's values.
func (r Row) Size() int {
	size := 0
	for _, value := range r {
		size += len(value)
	}
	return size
}

// Each returns a function that emits the rows.
func Each(rows []Row) func(Emit) error {
	return func(emit Emit) error {
		for _, row := range rows {
			if err := emit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// Pick returns the values of the given columns, without copying them.
func (r Row) Pick(columns []int) Row {
	picked := make(Row, len(columns))
	for i, column := range columns {
		picked[i] = r[column]
	}
	return picked
}

// Key is the values of a table's key columns, packed so that equal keys are equal strings,
// whichever reader spelled them.
type Key string

// RowKey returns the key of a whole row.
func (t *Table) RowKey(row Row) Key {
	packed := make([]byte, 0, 64)
	for _, column := range t.Key {
		value := plain(t.Columns[column].Type, row[column])
		packed = append(binary.AppendUvarint(packed, uint64(len(value))), value...)
	}
	return Key(packed)
}

// Values unpacks the key: one value for each key column.
func (k Key) Values() Row {
	var values Row
	for rest := []byte(k); len(rest) > 0; {
		size, width := binary.Uvarint(rest)
		end := width + int(size) //nolint:gosec // RowKey wrote it from an int
		values, rest = append(values, rest[width:end:end]), rest[end:]
	}
	return values
}

// plain removes the freedom that a kind's canonical text leaves.
func plain(t Type, value []byte) []byte {
	switch t.Kind {
	case Decimal, Timestamp, Instant, Time, Duration:
		if bytes.IndexByte(value, '.') >= 0 {
			return bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
		}
	case Float:
		if number, err := strconv.ParseFloat(string(value), t.Bits); err == nil {
			return strconv.AppendFloat(nil, number, 'g', -1, t.Bits)
		}
	case Text:
		if t.Fixed && !t.Raw {
			return bytes.TrimRight(value, " ")
		}
	default:
	}
	return value
}

// Describe writes a key for people: id = 7, code = 'x'. It holds row values.
func (t *Table) Describe(key Key) string {
	var parts []string
	for i, value := range key.Values() {
		column := t.Columns[t.Key[i]]
		parts = append(parts, column.Name+" = "+Show(column.Type, value))
	}
	return strings.Join(parts, ", ")
}

// Show writes the start of a value for people.
func Show(t Type, value []byte) string {
	const most = 80
	tail := ""
	if len(value) > most {
		value, tail = bytes.ToValidUTF8(value[:most], nil), "…"
	}
	switch {
	case value == nil:
		return "NULL"
	case t.Kind == Integer || t.Kind == Decimal || t.Kind == Float || t.Kind == Bool:
		return string(value) + tail
	case t.Kind == Bytes || t.Kind == Geometry || !utf8.Valid(value):
		return "0x" + hex.EncodeToString(value) + tail
	}
	quoted := strconv.Quote(string(value))
	return "'" + quoted[1:len(quoted)-1] + tail + "'"
}
