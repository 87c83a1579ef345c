package flatfile

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/penstock-db/penstock/drivers"
)

// agree fails if the copy fails with anything but a refusal. reading.read compares the two readers.
func agree(t *testing.T, r reading) {
	t.Helper()
	if _, err := r.read(t); err != nil && drivers.AsRefusal(err) == nil {
		t.Fatal(err)
	}
}

func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{clean, crlf("T,,\n,,\na,b,\n1,\"x\ny\" ,\n"), "a\n\n\"\"\r", "a; b\n1; \"2\"\n", "\xff\xfea\x00\n\x001\x00"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, content string, literal bool) {
		r := reading{content: content}
		if literal {
			r.options = flags{Quote: "none", Null: "x", Decimal: "comma", DateOrder: "mdy"}
		}
		agree(t, r)
	})
}

func FuzzNDJSON(f *testing.F) {
	f.Add(`{"a":1.5e3,"b":"\ud83c\udf0a\n","c":[{"d":"]"}],"e":null}` + "\r\n\n{\"A\" : true }")
	f.Fuzz(func(t *testing.T, content string) { agree(t, reading{name: "t.ndjson", content: content}) })
}

func FuzzCell(f *testing.F) {
	kinds := []drivers.Kind{
		drivers.Integer, drivers.Decimal, drivers.Float, drivers.Bool, drivers.Date, drivers.Timestamp,
		drivers.Instant, drivers.Time, drivers.Duration, drivers.Bytes, drivers.UUID,
	}
	choices := []flags{{}, {Decimal: "comma", DateOrder: "dmy", TimeZone: "Europe/Paris"}, {Decimal: "point", DateOrder: "mdy"}}
	for i, seed := range []string{"1,234", "-1 234,5", "1.5e-3", "yes", "3 Apr 2025", "4/3/2025 9:05 PM", "2025-04-03T10:00:00.5+02:00", "9:05", "-30:00:00", `\x41`} {
		f.Add(seed, uint8(i), uint8(2-i%2))
	}
	f.Fuzz(func(t *testing.T, cell string, kind, flag uint8) {
		agree(t, reading{content: "id\tv\n1\t" + cell, options: choices[int(flag)%len(choices)], kinds: []drivers.Kind{drivers.Text, kinds[int(kind)%len(kinds)]}})
	})
}

// encoding/csv writes the file, so that the two readers cannot share a mistake about the format.
func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	text := rapid.Custom(func(rt *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"é", `"`, ",", ";", "\n", "\r", " ", "x"}), 1, 6).Draw(rt, "cell"), "")
	})
	for seed := range 100 {
		var file strings.Builder
		out, want := csv.NewWriter(&file), []string(nil)
		_ = out.Write([]string{"id", "a", "b"})
		for i, cells := range rapid.SliceOf(rapid.SliceOfN(text, 2, 2)).Example(seed) {
			row := append([]string{fmt.Sprint(i)}, cells...)
			_ = out.Write(row)
			want = append(want, strings.Join(row, "|"))
		}
		out.Flush()
		reading{content: file.String()}.want(t, want...)
	}
}

// Random bytes rarely make a number or a date, so these inputs are put together from their parts.
func TestTheReadersAgree(t *testing.T) {
	soup := func(most int, parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, most), func(drawn []string) string { return strings.Join(drawn, "") })
	}
	lines := soup(14, "a", "b", "1", ",", ",", ";", "\"", " ", "\n", "\n", "\r", "\t", byteOrderMark, "\u00a0", "column_2")
	numbers := soup(5, "0", "1", "234", ".", ",", " ", "-", "+", "e", "E5", "'")
	days := soup(1, "2025-04-03", "2025/4/3", "3.4.2025", "13/04/2025", "3 apr 2025", "May 3, 2025", "0000-00-00", "0001-01-01", "9999-12-31")
	clocks := soup(1, "", " 9:05", "T12:00:00", " 00:00:00.50", " 23:59:59.000", " 0:00")
	tails := soup(2, "", "", " ", "Z", "pm", " AM", "+02", "-0130", "+23:59", "UTC")
	for seed := range 200 {
		choice := []flags{{}, {Decimal: "comma", DateOrder: "dmy", TimeZone: "Europe/Paris"}, {Decimal: "point", DateOrder: "mdy", Quote: "none"}}[seed%3]
		cell := func(value string, kinds ...drivers.Kind) {
			agree(t, reading{content: "id;v\nx;" + value, options: choice, kinds: []drivers.Kind{drivers.Text, kinds[seed/3%len(kinds)]}})
		}
		agree(t, reading{content: lines.Example(seed), options: choice})
		cell(numbers.Example(seed), drivers.Integer, drivers.Decimal, drivers.Float)
		cell(days.Example(seed)+clocks.Example(-seed)+tails.Example(3*seed), drivers.Date, drivers.Timestamp, drivers.Instant)
	}
}
