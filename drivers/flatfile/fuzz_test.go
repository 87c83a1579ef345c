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
