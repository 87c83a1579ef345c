package transform_test

import (
	"strconv"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// Types as the drivers describe them. Those of the MySQL family start with my.
var (
	boolean   = drivers.Type{Kind: drivers.Bool, Native: "boolean"}
	myBoolean = drivers.Type{Kind: drivers.Bool, Native: "tinyint(1)", Bits: 8}
	myYear    = drivers.Type{Kind: drivers.Integer, Native: "year", Bits: 16, Min: "0", Max: "2155"}
	numeric   = drivers.Type{Kind: drivers.Decimal, Native: "numeric", Holds: drivers.NonFinite}
	float4    = drivers.Type{Kind: drivers.Float, Native: "real", Bits: 32, Holds: drivers.NonFinite}
	float8    = drivers.Type{Kind: drivers.Float, Native: "double precision", Bits: 64, Holds: drivers.NonFinite}
	myDouble  = drivers.Type{Kind: drivers.Float, Native: "double", Bits: 64}
	text      = drivers.Type{Kind: drivers.Text, Native: "text"}
	myText    = drivers.Type{Kind: drivers.Text, Native: "tinytext", MaxBytes: 255, Charset: "utf8mb4", Holds: drivers.NUL}
	myLatin1  = drivers.Type{Kind: drivers.Text, Native: "text", Charset: "latin1", Holds: drivers.NUL}
	char3     = drivers.Type{Kind: drivers.Text, Native: "char(3)", Length: 3, Fixed: true}
	bytea     = drivers.Type{Kind: drivers.Bytes, Native: "bytea"}
	binary16  = drivers.Type{Kind: drivers.Bytes, Native: "binary(16)", Length: 16, Fixed: true}
	bit4      = drivers.Type{Kind: drivers.Bit, Native: "bit(4)", Length: 4, Fixed: true}
	uuid      = drivers.Type{Kind: drivers.UUID, Native: "uuid"}
	date      = drivers.Type{Kind: drivers.Date, Native: "date", Holds: drivers.NonFinite}
	timestamp = drivers.Type{Kind: drivers.Timestamp, Native: "timestamp", Scale: 6, Holds: drivers.NonFinite}
	myDate    = drivers.Type{Kind: drivers.Date, Native: "date", Min: "0001-01-01", Max: "9999-12-31", Holds: drivers.ZeroDate}
	myInstant = drivers.Type{
		Kind: drivers.Instant, Native: "timestamp(3)", Scale: 3, Min: "1970-01-01 00:00:01", Max: "2038-01-19 03:14:07.999999", Holds: drivers.ZeroDate,
	}
	clock    = drivers.Type{Kind: drivers.Time, Native: "time", Scale: 6}
	myTime   = drivers.Type{Kind: drivers.Duration, Native: "time", Min: "-838:59:59", Max: "838:59:59"}
	jsonText = drivers.Type{Kind: drivers.JSON, Native: "json", Holds: drivers.Verbatim | drivers.BigNumbers | drivers.NUL}
	jsonb    = drivers.Type{Kind: drivers.JSON, Native: "jsonb", Holds: drivers.BigNumbers}
	myJSON   = drivers.Type{Kind: drivers.JSON, Native: "json", Holds: drivers.NUL}
	enum     = drivers.Type{Kind: drivers.Enum, Native: "size", Labels: []string{"s", "m"}}
	myEnum   = drivers.Type{Kind: drivers.Enum, Native: "enum('s','m')", Labels: []string{"s", "m"}, Holds: drivers.BlankLabel}
	mySet    = drivers.Type{Kind: drivers.Set, Native: "set(…)", Labels: []string{"a", "b c", "null"}}
	geometry = drivers.Type{Kind: drivers.Geometry, Native: "point"}
)

func integer(bits int, unsigned bool) drivers.Type {
	return drivers.Type{Kind: drivers.Integer, Native: "int" + strconv.Itoa(bits), Bits: bits, Unsigned: unsigned}
}

func decimal(precision, scale int) drivers.Type {
	return drivers.Type{Kind: drivers.Decimal, Native: "decimal(…)", Precision: precision, Scale: scale}
}

func varchar(length int64) drivers.Type {
	return drivers.Type{Kind: drivers.Text, Native: "varchar(…)", Length: length}
}

func array(element drivers.Type) drivers.Type {
	return drivers.Type{Kind: drivers.Array, Native: element.Native + "[]", Element: &element}
}

// pair plans the table t, with the key id and the column v.
func pair(from, to drivers.Type) *plan.Table {
	side := func(of drivers.Type) drivers.Table {
		return drivers.Table{
			Name: drivers.Name{Name: "t"}, Key: []int{0},
			Columns: []drivers.Column{{Name: "id", Type: integer(32, false)}, {Name: "v", Type: of, Nullable: true}},
			Indexes: []drivers.Index{{Primary: true, Unique: true, Parts: []drivers.IndexPart{{Column: "id"}}}},
		}
	}
	return &plan.Table{From: side(from), To: side(to)}
}

func row(value string) drivers.Row { return drivers.Row{[]byte("7"), []byte(value)} }

func ruled(table *plan.Table, rule string) *plan.Table {
	table.Redact = map[string]string{"v": rule}
	return table
}
