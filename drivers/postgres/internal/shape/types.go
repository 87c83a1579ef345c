package shape

import (
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/postgres/internal/catalog"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

const (
	maxVarchar   = 10 << 20
	maxPrecision = 1000
	unbounded    = -1
)

// builtin is a type of pg_catalog, with its modifier, as format_type spells it.
type builtin struct {
	name    string
	mod     int
	spelled string
}

func plain(name, spelled string) builtin { return builtin{name, unbounded, spelled} }

var (
	text    = plain("text", "text")
	bigint  = plain("int8", "bigint")
	bytea   = plain("bytea", "bytea")
	byKinds = map[drivers.Kind]builtin{
		drivers.Bool: plain("bool", "boolean"), drivers.Bytes: bytea, drivers.Geometry: bytea, drivers.Date: plain("date", "date"),
		drivers.JSON: plain("jsonb", "jsonb"), drivers.UUID: plain("uuid", "uuid"), drivers.Inet: plain("inet", "inet"),
	}
)

func numeric(precision, scale int) builtin {
	if precision == 0 || precision > maxPrecision {
		return plain("numeric", "numeric")
	}
	return builtin{"numeric", (precision<<16 | scale) + catalog.ModifierOffset, fmt.Sprintf("numeric(%d,%d)", precision, scale)}
}

func (b builtin) apply(column *drivers.Column) {
	column.Type = catalog.Builtin(b.name, b.mod)
	column.Type.Native, column.Native = b.spelled, map[string]string{native.Base: "pg_catalog." + quote(b.name)}
}

// mapType gives a column of another engine its type.
func (s *shaper) mapType(from, to *drivers.Table, column drivers.Column, shaped *drivers.Column) {
	t := column.Type
	switch {
	case t.Kind == drivers.Enum && usableLabels(t.Labels):
		name := quoteName(drivers.Name{Schema: schema, Name: unique(s.taken, to.Name.Name+"_"+shaped.Name)})
		shaped.Type = drivers.Type{Kind: drivers.Enum, Native: name, Labels: t.Labels}
		shaped.Native = map[string]string{native.Base: name, native.OwnType: native.Flag(true)}
	case t.Kind == drivers.Set:
		text.apply(shaped)
		element := shaped.Type
		shaped.Type, shaped.Native[native.Base] = drivers.Type{Kind: drivers.Array, Native: "text[]", Element: &element}, "pg_catalog.text[]"
	case t.Kind == drivers.Duration:
		plain("interval", "interval").apply(shaped)
		shaped.Type.Kind, shaped.Type.Scale = drivers.Duration, 6
	case t.Kind == drivers.Geometry && s.server.postGIS != "":
		name := s.server.postGIS + ".geometry"
		shaped.Type = drivers.Type{Kind: drivers.Geometry, Native: name}
		shaped.Native = map[string]string{native.Base: name, native.Operators: s.server.postGIS}
	case t.Kind == drivers.Integer && t.Bits == 64 && s.counted(from, column.Name, map[[2]string]bool{}):
		bigint.apply(shaped)
	default:
		scalar(t).apply(shaped)
	}
}

func usableLabels(labels []string) bool {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(labels)))) == len(labels)
	return len(labels) > 0 && distinct && !slices.ContainsFunc(labels, func(label string) bool { return len(label) > maxName })
}

// counted reports whether a column is a counter, or refers to one.
func (s *shaper) counted(table *drivers.Table, column string, seen map[[2]string]bool) bool {
	at := table.Column(column)
	if at < 0 || seen[[2]string{table.Name.Name, column}] {
		return false
	}
	seen[[2]string{table.Name.Name, column}] = true
	return table.Columns[at].Counter || slices.ContainsFunc(table.ForeignKeys, func(key drivers.ForeignKey) bool {
		i := slices.Index(key.Columns, column)
		return i >= 0 && s.counted(&s.request.Tables[s.at[key.Parent]], key.ParentColumns[i], seen)
	})
}

func scalar(t drivers.Type) builtin {
	switch t.Kind {
	case drivers.Integer:
		return integer(t)
	case drivers.Decimal:
		return numeric(t.Precision, t.Scale)
	case drivers.Float:
		if t.Bits == 32 {
			return plain("float4", "real")
		}
		return plain("float8", "double precision")
	case drivers.Text:
		// Also for a CHAR, whose values character(n) would pad.
		if t.Length > 0 && t.Length <= maxVarchar && t.Length != t.MaxBytes {
			return builtin{"varchar", int(t.Length) + catalog.ModifierOffset, fmt.Sprintf("character varying(%d)", t.Length)}
		}
	case drivers.Timestamp:
		return builtin{"timestamp", t.Scale, fmt.Sprintf("timestamp(%d) without time zone", t.Scale)}
	case drivers.Instant:
		return builtin{"timestamptz", t.Scale, fmt.Sprintf("timestamp(%d) with time zone", t.Scale)}
	case drivers.Time:
		return builtin{"time", t.Scale, fmt.Sprintf("time(%d) without time zone", t.Scale)}
	case drivers.Bit:
		return builtin{"bit", int(t.Length), fmt.Sprintf("bit(%d)", t.Length)}
	default:
		if found, known := byKinds[t.Kind]; known {
			return found
		}
	}
	return text
}

// integer is the narrowest type that holds the range.
func integer(t drivers.Type) builtin {
	bits := t.Bits
	if t.Unsigned && t.Max == "" {
		bits++
	}
	switch {
	case bits <= 16:
		return plain("int2", "smallint")
	case bits <= 32:
		return plain("int4", "integer")
	case bits <= 64:
		return bigint
	}
	return numeric(20, 0)
}
