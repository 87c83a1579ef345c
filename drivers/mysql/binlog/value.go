package binlog

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

// sizeOf estimates the length of a value's text.
func sizeOf(value any) int {
	switch value := value.(type) {
	case string:
		return len(value)
	case []byte:
		return len(value)
	}
	return 12
}

// appendValue appends the canonical text of a value, as the library gives it.
func (t *table) appendValue(to []byte, at int, value any) ([]byte, bool) {
	planned := &t.Columns[at].Type
	switch value := value.(type) {
	case int8:
		return appendInteger(to, planned, int64(value)), true
	case int16:
		return appendInteger(to, planned, int64(value)), true
	case int32:
		return appendInteger(to, planned, int64(value)), true
	case int:
		return appendInteger(to, planned, int64(value)), true
	case int64:
		return t.appendWide(to, at, value)
	case float32:
		return strconv.AppendFloat(to, float64(value), 'g', -1, 32), true
	case float64:
		return appendDouble(to, value), true
	case string:
		if planned.Kind == drivers.Duration && planned.Scale > 0 && !strings.Contains(value, ".") {
			value += ".000000"[:1+planned.Scale]
		}
		return t.appendStored(to, at, []byte(value))
	case []byte:
		return t.appendStored(to, at, value)
	}
	return nil, false
}

func appendInteger(to []byte, planned *drivers.Type, value int64) []byte {
	if planned.Unsigned {
		return strconv.AppendUint(to, uint64(value)&(math.MaxUint64>>(64-planned.Bits)), 10) //nolint:gosec // the same bits
	}
	return strconv.AppendInt(to, value, 10)
}

// appendWide appends a BIGINT, a BIT, an ENUM's number or a SET's bits.
func (t *table) appendWide(to []byte, at int, value int64) ([]byte, bool) {
	planned, bits, start := &t.Columns[at].Type, uint64(value), len(to) //nolint:gosec // the same bits
	switch planned.Kind {
	case drivers.Bit:
		return t.appendStored(to, at, binary.BigEndian.AppendUint64(nil, bits))
	case drivers.Enum:
		if value > int64(len(planned.Labels)) {
			return nil, false
		}
		if value > 0 {
			to = append(to, planned.Labels[value-1]...)
		}
	case drivers.Set:
		if bits>>len(planned.Labels) != 0 {
			return nil, false
		}
		for i, label := range planned.Labels {
			if bits>>i&1 == 0 {
				continue
			}
			// The server puts no comma after an empty label at the start.
			if len(to) > start {
				to = append(to, ',')
			}
			to = append(to, label...)
		}
	default:
		return appendInteger(to, planned, value), true
	}
	// In the catalog's labels, a question mark may stand for a character of four bytes.
	return to, bytes.IndexByte(to[start:], '?') < 0
}

func (t *table) appendStored(to []byte, at int, value []byte) ([]byte, bool) {
	var err error
	if t.columns[at].compressed {
		if value, err = decompress(value); err != nil {
			return nil, false
		}
	}
	switch planned := &t.Columns[at].Type; {
	case t.columns[at].binaryJSON:
		return appendJSON(to, value)
	case planned.Kind == drivers.UUID:
		id := padded(value, 16)
		return fmt.Appendf(to, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), true
	case planned.Kind == drivers.Inet && strings.EqualFold(planned.Native, "inet4"):
		return netip.AddrFrom4([4]byte(padded(value, 4))).AppendTo(to), true
	case planned.Kind == drivers.Inet:
		return appendInet6(to, [16]byte(padded(value, 16))), true
	}
	text, err := t.decoders[at].Decode(value)
	return append(to, text...), err == nil
}

// padded restores the trailing zero bytes that the log drops.
func padded(value []byte, size int) []byte {
	whole := make([]byte, size)
	copy(whole, value)
	return whole
}

// appendInet6 writes an address as MariaDB does. Unlike Go, it shortens a single group of zeros,
// and writes an address of 32 bits with dots.
func appendInet6(to []byte, address [16]byte) []byte {
	var groups []string
	gap, gapSize, run := 0, 0, 0
	for i := range 8 {
		group := binary.BigEndian.Uint16(address[2*i:])
		groups = append(groups, strconv.FormatUint(uint64(group), 16))
		if run++; group != 0 {
			run = 0
		}
		if run > gapSize {
			gap, gapSize = i+1-run, run
		}
	}
	if gap == 0 && (gapSize == 6 || gapSize == 5 && groups[5] == "ffff") {
		groups = append(groups[:6], netip.AddrFrom4([4]byte(address[12:])).String())
	}
	if gapSize == 0 {
		return append(to, strings.Join(groups, ":")...)
	}
	return append(to, strings.Join(groups[:gap], ":")+"::"+strings.Join(groups[gap+gapSize:], ":")...)
}

// decompress reads a value of a COMPRESSED column. Its first byte is zero if it is stored plain,
// and else says whether zlib's wrapper is left out, and how many bytes the length has.
func decompress(value []byte) ([]byte, error) {
	if len(value) == 0 || value[0] == 0 {
		return value[min(len(value), 1):], nil
	}
	const bare, lengthBytes = 8, 7
	packed := bytes.NewReader(value[min(len(value), 1+int(value[0]&lengthBytes)):])
	if value[0]&bare != 0 {
		return io.ReadAll(flate.NewReader(packed))
	}
	wrapped, err := zlib.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(wrapped)
}
