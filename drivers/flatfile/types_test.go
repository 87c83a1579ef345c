package flatfile

import (
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers"
)

func TestInferenceLosesNothing(t *testing.T) {
	for _, c := range []struct{ cells, native, values string }{
		{"1 -2 9223372036854775807", "bigint", ""},
		{"1 007", "text", ""},
		{"1 +4412", "text", ""},
		{"1 12E3", "text", ""},
		{"1 12345678901234567890", "decimal(20,0)", ""},
		{"1 9223372036854775808", "decimal(19,0)", ""},
		{"1 0.125 -3.5", "decimal(21,3)", ""},
		{"1 " + strings.Repeat("9", 66), "text", ""},
		{"1.5e-07 2", "decimal(26,8)", "0.00000015 2"},
		{"1.5e-300 0.1", "double", ""},
		{"1.5e-300 0.12345678901234567890123", "text", ""},
		{"true FALSE", "boolean", "1 0"},
		{"true 1", "text", ""},
		{"2025-02-28 2025-02-30", "text", ""},
		{"2025-04-03T10:00:00.123456 2025-04-04", "timestamp", "2025-04-03_10:00:00.123456 2025-04-04_00:00:00"},
		{"2025-04-03T10:00:00.1234567", "text", ""},
		{"2025-04-03T00:30:00+02:00 2025-04-03T10:00:00Z", "timestamp with time zone", "2025-04-02_22:30:00 2025-04-03_10:00:00"},
		{"2025-04-03T10:00:00Z 2025-04-03T10:00:00", "text", ""},
		{"03/04/2025 25/12/2025", "text", ""},
	} {
		if c.values == "" {
			c.values = c.cells
		}
		want := strings.Fields(c.values)
		for i := range want {
			want[i] = strings.ReplaceAll(want[i], "_", " ")
		}
		o := reading{content: "v\n" + strings.ReplaceAll(c.cells, " ", "\n")}.want(t, want...)
		if got := o.table.Columns[0].Type.Native; got != c.native {
			t.Errorf("%s: inferred %s, want %s", c.cells, got, c.native)
		}
	}
}

func TestInferenceReadsTheWholeFile(t *testing.T) {
	const rows = 40_000
	o, err := reading{content: "id,code\n" + strings.Repeat("1,2\n", rows) + "1,007\n", name: "t.csv.gz"}.zipped().read(t)
	if err != nil || o.columns() != "id bigint, code text" || o.rows[rows] != "1|007" {
		t.Fatalf("got %s (%v)", o.columns(), err)
	}
}

func (r reading) zipped() reading {
	r.content = zip(r.content)
	return r
}

func TestJSONTypes(t *testing.T) {
	o := reading{name: "t.ndjson", content: `{"n":9007199254740993,"s":"007","b":true,"doc":{"a": [1.10, "}"]},"mixed":1}
{"n":-0,"s":"\ud83c\udf0a\n","b":false,"doc":"x","mixed":"1","late":""}
`}.want(t, `9007199254740993|007|1|{"a": [1.10, "}"]}|1|∅`, "0|🌊\n|0|\"x\"|\"1\"|")
	if want := "n bigint, s text, b boolean, doc json, mixed json, late text"; o.columns() != want {
		t.Errorf("got %s, want %s", o.columns(), want)
	}
	reading{name: "t.ndjson", content: `{"a":[["x y",null],["NULL","q\"\\"]],"b":1.5}`, options: flags{Decimal: "comma"},
		kinds: []drivers.Kind{drivers.Array, drivers.Decimal}}.want(t, `{{"x y",NULL},{"NULL","q\"\\"}}|1.5`)
}

func TestCellsInAnExistingTablesTypes(t *testing.T) {
	paris := flags{TimeZone: "Europe/Paris"}
	for _, c := range []struct {
		kind    drivers.Kind
		cell    string
		options flags
		// want is the value, or after ! a word of the refusal.
		want string
	}{
		{drivers.Integer, " +007 ", flags{}, "7"},
		{drivers.Integer, "12.0", flags{}, "12"},
		{drivers.Integer, "12.5", flags{}, "!fraction"},
		{drivers.Integer, "n/a", flags{}, "!--null-text"},
		{drivers.Integer, "1,234", flags{}, "!--decimal-mark"},
		{drivers.Integer, "1,234", flags{Decimal: "point"}, "1234"},
		{drivers.Decimal, "12,5", flags{}, "!--decimal-mark comma"},
		{drivers.Decimal, "12,5", flags{Decimal: "point"}, "!not a number"},
		{drivers.Decimal, "12.5", flags{Decimal: "comma"}, "!not a number"},
		{drivers.Decimal, "-1\u00a0234,5", flags{Decimal: "comma"}, "-1234.5"},
		{drivers.Decimal, "1.234", flags{}, "!--decimal-mark"},
		{drivers.Decimal, "1.234", flags{Decimal: "comma"}, "1234"},
		{drivers.Decimal, "1.234", flags{Decimal: "point"}, "1.234"},
		{drivers.Decimal, "1e999999999", flags{}, "!not a number"},
		{drivers.Decimal, "-inf", flags{}, "-Infinity"},
		{drivers.Bool, "Yes", flags{}, "1"},
		{drivers.Bool, "2", flags{}, "!neither"},
		{drivers.Date, "03/04/2025", flags{}, "!--date-order"},
		{drivers.Date, "03/04/2025", flags{DateOrder: "dmy"}, "2025-04-03"},
		{drivers.Date, "03/04/2025", flags{DateOrder: "mdy"}, "2025-03-04"},
		{drivers.Date, "25/12/2025", flags{}, "2025-12-25"},
		{drivers.Date, "25/12/2025", flags{DateOrder: "mdy"}, "!calendar"},
		{drivers.Date, "25/12/25", flags{DateOrder: "dmy"}, "!century"},
		{drivers.Date, "3-Apr-2025", flags{}, "2025-04-03"},
		{drivers.Date, "April 3, 2025", flags{}, "2025-04-03"},
		{drivers.Date, "2025-04-03 10:00", flags{}, "!time of day"},
		{drivers.Date, "45750", flags{}, "!not a date"},
		{drivers.Timestamp, "4/3/2025 12:05 AM", flags{DateOrder: "mdy"}, "2025-04-03 00:05:00"},
		{drivers.Timestamp, "2025-04-03 10:00:00.1234560", flags{}, "2025-04-03 10:00:00.123456"},
		{drivers.Timestamp, "2025-04-03 10:00:00.1234567", flags{}, "!microsecond"},
		{drivers.Instant, "0000-00-00 00:00:00", flags{}, "0000-00-00 00:00:00"},
		{drivers.Instant, "2025-04-03 10:00:00-03", flags{}, "2025-04-03 13:00:00"},
		{drivers.Instant, "2025-04-03 10:00:00", flags{}, "!--source-time-zone"},
		{drivers.Instant, "2025-04-03 10:00:00", paris, "2025-04-03 08:00:00"},
		{drivers.Instant, "2025-04-03 10:00:00", flags{TimeZone: "+05:30"}, "2025-04-03 04:30:00"},
		{drivers.Instant, "2025-03-30 02:30:00", paris, "!skipped or showed twice"},
		{drivers.Instant, "2025-10-26 02:30:00", paris, "!skipped or showed twice"},
		{drivers.Time, "9:05 pm", flags{}, "21:05:00"},
		{drivers.Duration, "-100:00:00.50", flags{}, "-100:00:00.5"},
		{drivers.Bytes, `\x4142`, flags{}, "AB"},
		{drivers.UUID, "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", flags{}, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	} {
		r := reading{content: "id;v\n1;" + c.cell + "\n", options: c.options, kinds: []drivers.Kind{drivers.Integer, c.kind}}
		if word, refused := strings.CutPrefix(c.want, "!"); !refused {
			r.want(t, "1|"+c.want)
		} else if refusal := r.refused(t, word, "people.v", "line 2 of people.csv"); !strings.Contains(refusal.Detail, c.cell) {
			t.Errorf("the detail %s lacks the cell %s", refusal.Detail, c.cell)
		}
	}
	// Another value of the column shows what the point is.
	reading{content: "id;v\n1;1.234\n2;0.5\n", kinds: []drivers.Kind{drivers.Integer, drivers.Decimal}}.want(t, "1|1.234", "2|0.5")
}

func TestAnAddressIsNoNumber(t *testing.T) {
	for _, options := range []flags{{}, {Decimal: "comma"}, {Decimal: "point"}} {
		wantTables(t, options, map[string]string{
			"id;ip\n1;192.168.100.200\n2;172.116.254.101\n": "id|ip / 1|192.168.100.200 / 2|172.116.254.101",
			"id,ip\n1,192.168.100.200\n2,0\n3,0\n":          "id|ip / 1|192.168.100.200 / 2|0 / 3|0",
			"id,ip\n1,192.168.001.010\n":                    "id|ip / 1|192.168.001.010",
		})
	}
	const sums = "id;sum\n1;1.200.100.200\n2;3.500.000\n3;4,5\n"
	reading{content: sums}.refused(t, "people.sum", "--decimal-mark", "--type-override")
	reading{content: sums, options: flags{Decimal: "comma"}}.want(t, "1|1200100200", "2|3500000", "3|4.5")
}
