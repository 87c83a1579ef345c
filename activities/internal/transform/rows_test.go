package transform_test

import (
	"flag"
	"maps"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/drivers"
)

type failer interface{ Fatal(...any) }

func open(t failer, table *plan.Table) *transform.Rows {
	rows, err := transform.New(table, []byte("key"))
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestValuesArriveOrAreRefused(t *testing.T) {
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	const idBytes = "\xa0\xee\xbc\x99\x9c\x0b\x4e\xf8\xbb\x6d\x6b\xb9\xbd\x38\x0a\x11"
	for _, c := range []struct {
		from, to drivers.Type
		// kept pass as they are. changed holds pairs of a value and its result.
		kept, changed, refused []string
	}{
		{from: myBoolean, to: boolean, kept: []string{"0", "1"}, refused: []string{"2", "-1", "10"}},
		{from: myBoolean, to: myBoolean, kept: []string{"5", "-128"}},
		{from: integer(64, true), to: integer(64, false), kept: []string{"9223372036854775807"}, refused: []string{"9223372036854775808"}},
		{from: integer(32, false), to: integer(8, false), kept: []string{"-128", "127", "0"}, refused: []string{"-129", "128", "1000"}},
		{from: integer(8, false), to: integer(24, true), kept: []string{"0"}, refused: []string{"-1"}},
		{from: integer(16, false), to: myYear, kept: []string{"0", "1901", "2155"}, refused: []string{"69", "1900", "2156"}},
		{from: integer(32, false), to: decimal(4, 2), kept: []string{"-99"}, refused: []string{"100"}},
		{from: integer(64, false), to: myDouble, kept: []string{"9007199254740992"}, refused: []string{"9007199254740993"}},
		{from: integer(8, false), to: bit4, changed: []string{"5", "0101"}, refused: []string{"16", "-1"}},
		{from: bit4, to: boolean, changed: []string{"0001", "1"}, refused: []string{"0010"}},
		{from: numeric, to: decimal(5, 2), kept: []string{"999.99", "-0.01", "0"}, changed: []string{"1.5000", "1.5"}, refused: []string{"1000", "0.001", "NaN", "-Infinity"}},
		{from: numeric, to: decimal(2, -2), kept: []string{"9900", "0"}, refused: []string{"150", "10000"}},
		{from: numeric, to: integer(16, false), changed: []string{"10.00", "10"}, refused: []string{"1.5", "NaN", "32768"}},
		{from: float8, to: myDouble, kept: []string{"1e+308", "-0"}, refused: []string{"NaN", "Infinity"}},
		{from: float8, to: float4, kept: []string{"0.5", "NaN"}, refused: []string{"0.1", "1e+300"}},
		{from: float4, to: float8, changed: []string{"0.1", "0.10000000149011612"}},
		{from: float8, to: decimal(30, 2), changed: []string{"1e+21", "1000000000000000000000"}, refused: []string{"0.125", "NaN"}},
		{from: myText, to: text, kept: []string{"", "é "}, refused: []string{"a\x00", "\xff"}},
		{from: text, to: myText, kept: []string{strings.Repeat("x", 255)}, refused: []string{strings.Repeat("é", 128)}},
		{from: text, to: myLatin1, kept: []string{"crème 5€\u0081"}, refused: []string{"ł"}},
		{from: text, to: char3, kept: []string{"ééé", " a"}, refused: []string{"a ", "abcd"}},
		{from: text, to: integer(32, false), kept: []string{"-7"}, refused: []string{"007", " 7", "7.0", ""}},
		{from: text, to: date, kept: []string{"2024-02-29"}, refused: []string{"2023-02-29", "tomorrow", "2024-13-01"}},
		{from: text, to: uuid, changed: []string{strings.ToUpper(id), id}, refused: []string{"a0eebc99"}},
		{from: text, to: jsonb, kept: []string{"[]"}, refused: []string{"", "{a}"}},
		{from: text, to: mySet, kept: []string{"", "a,b c"}, refused: []string{"b c,a", "a,a", "x"}},
		{from: text, to: myEnum, kept: []string{"s"}, refused: []string{"", "S"}},
		{from: uuid, to: binary16, changed: []string{id, idBytes}},
		{from: bytea, to: uuid, changed: []string{idBytes, id}, refused: []string{"short"}},
		{from: bytea, to: binary16, refused: []string{"short"}},
		{from: bytea, to: text, kept: []string{"é"}, refused: []string{"\xe9", "\x00"}},
		{from: myDate, to: date, kept: []string{"0001-01-01", "2000-02-29"}, refused: []string{"0000-00-00", "2018-04-00", "0000-01-01", "1900-02-29", "2019-04-31"}},
		{from: myDate, to: myDate, kept: []string{"0000-00-00", "2019-04-31"}},
		{from: date, to: myDate, kept: []string{"9999-12-31"}, refused: []string{"infinity", "0044-03-15 BC", "10000-01-01"}},
		{from: date, to: timestamp, kept: []string{"infinity"}, changed: []string{"0044-03-15 BC", "0044-03-15 00:00:00 BC"}},
		{from: timestamp, to: date, changed: []string{"2020-01-10 00:00:00.000", "2020-01-10"}, refused: []string{"2020-01-10 00:00:00.1"}},
		{from: timestamp, to: myInstant, kept: []string{"2038-01-19 03:14:07.999"}, refused: []string{"1970-01-01 00:00:00", "2038-01-19 03:14:08", "2000-01-01 00:00:00.0001"}},
		{from: myTime, to: clock, kept: []string{"24:00:00"}, refused: []string{"-00:00:01", "24:00:01", "100:00:00"}},
		{from: clock, to: myTime, kept: []string{"23:59:50"}, refused: []string{"23:59:59.5"}},
		{from: myEnum, to: enum, kept: []string{"m"}, refused: []string{""}},
		{from: myEnum, to: myEnum, kept: []string{""}},
		{from: mySet, to: array(text), changed: []string{"", "{}", "a,b c,null", `{a,"b c","null"}`}},
		{from: mySet, to: jsonb, changed: []string{"a,null", `["a", "null"]`}},
		{from: array(text), to: myJSON, changed: []string{`{{"NULL",NULL},{"a\"\\",""}}`, `[["NULL", null], ["a\"\\", ""]]`}, refused: []string{"[0:0]={a}"}},
		{from: array(boolean), to: myJSON, changed: []string{"{t,f}", "[true, false]"}},
		{from: array(numeric), to: myJSON, changed: []string{"{1.5}", "[1.5]"}, refused: []string{"{NaN}", "{0.1234567890123456789012345678901}"}},
		{from: array(jsonText), to: myJSON, changed: []string{`{"{\"a\": 1}"}`, `[{"a": 1}]`}, refused: []string{`{"{\"a\": 1, \"a\": 2}"}`}},
		{
			from: jsonText, to: jsonb, kept: []string{`{"a": {"a": 1}, "b": [{"a": ":"}, {"a": 2}]}`, `"\\u0000"`, `"\ud83c\udf0a"`, "1e999"},
			refused: []string{`{"a": 1, "b": {}, "a": 2}`, `{"a": 1, "\u0061": 2}`, `"\u0000"`, `"\ud83c"`, `"\udf0a\ud83c"`},
		},
		{
			from: jsonb, to: myJSON, kept: []string{`[18446744073709551615, -9223372036854775808, 1.500, 1e300, 987654321.987654321098765432, "1e999"]`},
			refused: []string{strings.Repeat("1", 66), "[0.1000000000000000000000000000001]", "1e999", "1e-999", strings.Repeat("[", 101) + strings.Repeat("]", 101)},
		},
	} {
		rows := open(t, pair(c.from, c.to))
		for _, value := range c.kept {
			c.changed = append(c.changed, value, value)
		}
		for ; len(c.changed) > 0; c.changed = c.changed[2:] {
			given := row(c.changed[0])
			got, err := rows.Convert(given)
			if err != nil || got[1] == nil || string(got[1]) != c.changed[1] || string(given[1]) != c.changed[0] {
				t.Errorf("%s to %s: %q gave %q and %v, want %q", c.from.Native, c.to.Native, c.changed[0], got, err, c.changed[1])
			}
		}
		for _, value := range c.refused {
			got, err := rows.Convert(row(value))
			if r := drivers.AsRefusal(err); r == nil || r.Table != "t" || r.Column != "v" || r.Key != "id = 7" || r.Remedy == "" || r.Detail == "" {
				t.Errorf("%s to %s: %q gave %q and %#v, want a whole refusal", c.from.Native, c.to.Native, value, got, err)
			}
		}
	}
}

func TestDecimalFitsJustWhenScalingLeavesAShortInteger(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		precision, scale := rapid.IntRange(1, 5).Draw(t, "precision"), rapid.IntRange(-2, 6).Draw(t, "scale")
		value := rapid.StringMatching(`-?(0|[19][019]{0,4})(\.[0019]{1,6})?`).Draw(t, "value")
		number, _ := new(big.Rat).SetString(value + "e" + big.NewInt(int64(scale)).String())
		fits := number.IsInt() && len(strings.TrimPrefix(number.Num().String(), "-")) <= precision
		if _, err := open(t, pair(numeric, decimal(precision, scale))).Convert(row(value)); (err == nil) != fits {
			t.Fatalf("fits is %v, and the error %v", fits, err)
		}
	})
}

func TestPolicies(t *testing.T) {
	for _, c := range []struct {
		from, to         drivers.Type
		zeroDate, nul    string
		value, want, key string
	}{
		{myDate, date, "null", "", "2018-00-00", "NULL", "zero_date"},
		{myDate, timestamp, "epoch", "", "0000-00-00", "'1970-01-01 00:00:00'", "zero_date"},
		{myDate, date, "null", "", "0001-01-01", "'0001-01-01'", ""},
		{myText, text, "", "strip", "\x00", "''", "text_nul"},
		{myJSON, jsonb, "", "strip", `"a\u0000\\u0000"`, `'\"a\\\\u0000\"'`, "text_nul"},
		{myText, myLatin1, "", "strip", "\x00", `'\x00'`, ""},
	} {
		table := pair(c.from, c.to)
		table.ZeroDate, table.TextNUL = c.zeroDate, c.nul
		rows, counts := open(t, table), map[string]int64{c.key: 1}
		delete(counts, "")
		got, err := rows.Convert(row(c.value))
		if err != nil || drivers.Show(text, got[1]) != c.want || !maps.Equal(rows.Changed(), counts) {
			t.Errorf("%q gave %q, %v and %v; want %s", c.value, got, err, rows.Changed(), c.want)
		}
	}
}

func TestNullIsRefusedWhereTheTargetTakesNone(t *testing.T) {
	table := pair(myDate, date)
	table.To.Columns[1].Nullable, table.ZeroDate = false, "null"
	rows, null := open(t, table), drivers.Row{[]byte("7"), nil}
	if _, err := rows.Convert(null); drivers.AsRefusal(err) == nil {
		t.Error("NULL passed")
	}
	if _, err := rows.ConvertSome(null, []bool{false, true}); err != nil {
		t.Errorf("an absent value: %v", err)
	}
	if _, err := rows.Convert(row("0000-00-00")); err == nil || !strings.Contains(err.Error(), "--zero-date epoch") {
		t.Errorf("a zero date: %v", err)
	}
}

func TestIdentity(t *testing.T) {
	for _, of := range []drivers.Type{text, numeric, jsonb, jsonText, timestamp, array(text), enum} {
		table := pair(of, of)
		if table.SameEngine = true; !open(t, table).Identity() || open(t, ruled(table, "null")).Identity() {
			t.Errorf("%s passes through just when it has no rule", of.Native)
		}
	}
}

func TestARefusalShowsNoOriginal(t *testing.T) {
	table := ruled(pair(text, varchar(3)), "mask:inner:1,1")
	_, err := open(t, table).Convert(row("secret"))
	if full := drivers.AsRefusal(err).Full(); strings.Contains(full, "secret") || !strings.Contains(full, "id = 7") {
		t.Error(full)
	}
	table.Redact["id"] = "randomize:int:1,5"
	if _, err = open(t, table).Convert(row("secret")); drivers.AsRefusal(err).Key != "" {
		t.Error("the key is shown")
	}
}

// events is the benchmark's table, from MySQL to PostgreSQL.
func events(rules map[string]string) (*plan.Table, drivers.Row) {
	table, values := pair(myText, text), row("café 0123456789abcdef0123456789abcdef 0123456789abcdef0123456789abcdef")
	for _, c := range []struct {
		name, value string
		from, to    drivers.Type
	}{
		{"account_id", "12345", integer(32, false), integer(32, false)},
		{"email", "u0123456789ab@example.com", myText, varchar(80)},
		{"amount", "1234.50", decimal(12, 2), decimal(12, 2)},
		{"score", "0.14285714285714285", myDouble, float8},
		{"created_at", "2024-01-01 00:00:01.000", myInstant, timestamp},
		{"attrs", `{"n": 1, "tag": "01234567"}`, myJSON, jsonb},
	} {
		table.From.Columns = append(table.From.Columns, drivers.Column{Name: c.name, Type: c.from})
		table.To.Columns = append(table.To.Columns, drivers.Column{Name: c.name, Type: c.to})
		values = append(values, []byte(c.value))
	}
	table.Redact = rules
	return table, values
}

func TestCleanRowsAllocateNothing(t *testing.T) {
	table, values := events(map[string]string{"email": "hash:hmac-sha256"})
	rows := open(t, table)
	if count := testing.AllocsPerRun(10, func() { _, _ = rows.Convert(values) }); count != 0 {
		t.Errorf("%v allocations a row", count)
	}
}

func BenchmarkConvert(b *testing.B) {
	for name, rules := range map[string]map[string]string{"plain": nil, "redacted": {"email": "hash:hmac-sha256", "account_id": "randomize:int:1,100000"}} {
		b.Run(name, func(b *testing.B) {
			table, values := events(rules)
			for rows := open(b, table); b.Loop(); {
				if _, err := rows.Convert(values); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
