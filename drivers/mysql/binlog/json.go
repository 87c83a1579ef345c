package binlog

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	wire "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// appendJSON appends the text that MySQL gives for a stored document.
func appendJSON(to, document []byte) (text []byte, ok bool) {
	if len(document) == 0 {
		return append(to, "null"...), true
	}
	// An offset that leads outside the document ends here, in place of a test at each one.
	defer func() { ok = recover() == nil }()
	return appendJSONValue(to, document[0], document[1:len(document):len(document)]), true
}

//nolint:gosec // the conversions reinterpret stored bits
func appendJSONValue(to []byte, kind byte, data []byte) []byte {
	le := binary.LittleEndian
	switch kind {
	case replication.JSONB_SMALL_OBJECT, replication.JSONB_SMALL_ARRAY:
		return appendContainer(to, data, 2, kind == replication.JSONB_SMALL_OBJECT)
	case replication.JSONB_LARGE_OBJECT, replication.JSONB_LARGE_ARRAY:
		return appendContainer(to, data, 4, kind == replication.JSONB_LARGE_OBJECT)
	case replication.JSONB_LITERAL:
		return append(to, [...]string{"null", "true", "false"}[data[0]]...)
	case replication.JSONB_INT16:
		return strconv.AppendInt(to, int64(int16(le.Uint16(data))), 10)
	case replication.JSONB_INT32:
		return strconv.AppendInt(to, int64(int32(le.Uint32(data))), 10)
	case replication.JSONB_INT64:
		return strconv.AppendInt(to, int64(le.Uint64(data)), 10)
	case replication.JSONB_UINT16:
		return strconv.AppendUint(to, uint64(le.Uint16(data)), 10)
	case replication.JSONB_UINT32:
		return strconv.AppendUint(to, uint64(le.Uint32(data)), 10)
	case replication.JSONB_UINT64:
		return strconv.AppendUint(to, le.Uint64(data), 10)
	case replication.JSONB_DOUBLE:
		start := len(to)
		if to = appendDouble(to, math.Float64frombits(le.Uint64(data))); !bytes.ContainsAny(to[start:], ".e") {
			to = append(to, ".0"...)
		}
		return to
	case replication.JSONB_STRING:
		return appendJSONString(to, sized(data))
	case replication.JSONB_OPAQUE:
		return appendOpaque(to, data[0], sized(data[1:]))
	}
	panic("unknown type in a JSON document")
}

// sized returns the bytes that follow their own length.
func sized(data []byte) []byte {
	size, width := binary.Uvarint(data)
	return data[width:][:size]
}

// appendContainer reads a count, a size, an entry for each key and an entry for each value.
// width is that of the offsets, which count from the container's start.
func appendContainer(to, data []byte, width int, object bool) []byte {
	number := func(at, width int) int { return int(wire.FixedLengthInt(data[at : at+width])) } //nolint:gosec // at most 32 bits
	count, keys, values, brackets := number(0, width), 2*width, 2*width, "[]"
	if object {
		values, brackets = keys+count*(width+2), "{}"
	}
	to = append(to, brackets[0])
	for i := range count {
		if i > 0 {
			to = append(to, ", "...)
		}
		if key := keys + i*(width+2); object {
			to = append(appendJSONString(to, data[number(key, width):][:number(key+width, 2)]), ": "...)
		}
		entry := values + i*(1+width)
		switch kind := data[entry]; {
		case kind == replication.JSONB_LITERAL, kind == replication.JSONB_INT16, kind == replication.JSONB_UINT16,
			width == 4 && (kind == replication.JSONB_INT32 || kind == replication.JSONB_UINT32):
			to = appendJSONValue(to, kind, data[entry+1:])
		default:
			to = appendJSONValue(to, kind, data[max(number(entry+1, width), entry):])
		}
	}
	return append(to, brackets[1])
}

func appendJSONString(to, text []byte) []byte {
	const plain, escaped = "\"\\\b\f\n\r\t", `"\bfnrt`
	to = append(to, '"')
	for _, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			to = append(to, b)
		} else if at := bytes.IndexByte([]byte(plain), b); at >= 0 {
			to = append(to, '\\', escaped[at])
		} else {
			to = fmt.Appendf(to, `\u%04x`, b)
		}
	}
	return append(to, '"')
}

// appendDouble writes the shortest exact digits, with an exponent where MySQL has one.
func appendDouble(to []byte, value float64) []byte {
	digits, power, _ := bytes.Cut(strconv.AppendFloat(nil, value, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	if exponent >= -15 && exponent < 15 || value != math.Trunc(value) && exponent > 0 {
		return strconv.AppendFloat(to, value, 'f', -1, 64)
	}
	return fmt.Appendf(to, "%se%d", digits, exponent)
}

// appendOpaque appends a value of an SQL type that JSON lacks.
func appendOpaque(to []byte, kind byte, data []byte) []byte {
	switch kind {
	case wire.MYSQL_TYPE_NEWDECIMAL:
		return appendDecimal(to, int(data[0]), int(data[1]), data[2:])
	case wire.MYSQL_TYPE_DATE, wire.MYSQL_TYPE_TIME, wire.MYSQL_TYPE_DATETIME, wire.MYSQL_TYPE_TIMESTAMP:
		packed, sign := int64(binary.LittleEndian.Uint64(data)), "" //nolint:gosec // the same bits
		if packed < 0 {
			packed, sign = -packed, "-"
		}
		whole := packed >> 24
		date := fmt.Sprintf("%04d-%02d-%02d", whole>>22/13, whole>>22%13, whole>>17&31)
		rest := fmt.Sprintf(":%02d:%02d.%06d", whole>>6&63, whole&63, packed&(1<<24-1))
		switch kind {
		case wire.MYSQL_TYPE_DATE:
			return fmt.Appendf(to, `"%s"`, date)
		case wire.MYSQL_TYPE_TIME:
			return fmt.Appendf(to, `"%s%02d%s"`, sign, whole>>12, rest)
		}
		return fmt.Appendf(to, `"%s %02d%s"`, date, whole>>12&31, rest)
	case wire.MYSQL_TYPE_VAR_STRING:
		return appendJSONString(to, data)
	}
	const line = 76
	text, encoded := fmt.Appendf(nil, "base64:type%d:", kind), base64.StdEncoding.EncodeToString(data)
	for ; len(encoded) > line; encoded = encoded[line:] {
		text = append(append(text, encoded[:line]...), '\n')
	}
	return appendJSONString(to, append(text, encoded...))
}

// appendDecimal reads groups of nine digits in four bytes, and a shorter group at each end.
// The first bit is set in a positive number, and a negative one has all bits inverted.
func appendDecimal(to []byte, precision, scale int, stored []byte) []byte {
	data := bytes.Clone(stored)
	if data[0] ^= 0x80; data[0]&0x80 != 0 {
		to = append(to, '-')
		for i := range data {
			data[i] = ^data[i]
		}
	}
	var digits []byte
	group := func(count int) {
		if size := [...]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}[count]; size > 0 {
			digits, data = fmt.Appendf(digits, "%0*d", count, wire.BFixedLengthInt(data[:size])), data[size:]
		}
	}
	whole := precision - scale
	group(whole % 9)
	for range whole/9 + scale/9 {
		group(9)
	}
	group(scale % 9)
	significant := bytes.TrimLeft(digits[:whole], "0")
	if len(significant) == 0 {
		significant = []byte("0")
	}
	if to = append(to, significant...); scale > 0 {
		to = append(append(to, '.'), digits[whole:]...)
	}
	return to
}
