package transform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// Guards returns what the source of a table on the way back must refuse, so that the conversion never has to.
// open names the columns that may still get a value which is refused.
func Guards(table *plan.Table) (guards []drivers.Guard, open []string) {
	for at, column := range table.From.Columns {
		if column.Computed {
			continue
		}
		to := table.To.Columns[at]
		g := guarding{column: column, from: column.Type, to: to.Type}
		null, epoch := standsForZero(table, at)
		if column.Nullable && !to.Nullable && !null {
			g.add(drivers.GuardNotNull, "a value, and not NULL")
		}
		if c, err := (&Rows{table: table}).newColumn(at); err == nil && (len(c.steps) > 0 || column.Type.Kind == drivers.JSON) {
			g.epoch, g.rounds, g.open = epoch, table.Rounds(at), table.Shifted(at)
			if table.UUIDForm(at) != plan.TargetDigits {
				g.value()
			}
		}
		if guards = append(guards, g.guards...); g.open {
			open = append(open, column.Name)
		}
	}
	for _, column := range unmatchedRules(table) {
		if !slices.Contains(open, column) {
			open = append(open, column)
		}
	}
	return append(guards, uniqueGuards(table)...), open
}

// guarding collects the guards of one column.
type guarding struct {
	column        drivers.Column
	from, to      drivers.Type
	epoch, rounds bool
	guards        []drivers.Guard
	open          bool
}

func (g *guarding) add(kind drivers.GuardKind, says string) *drivers.Guard {
	g.guards = append(g.guards, drivers.Guard{Kind: kind, Column: g.column, Fits: g.to, Says: says})
	return &g.guards[len(g.guards)-1]
}

func (g *guarding) count(kind drivers.GuardKind, format string, number int64) {
	g.add(kind, fmt.Sprintf(format, number)).Number = number
}

// within takes empty bounds for open ends, and lets the others pass too.
func (g *guarding) within(least, greatest string, others ...string) {
	if least == "" && greatest == "" {
		return
	}
	says := least + " to " + greatest
	if least == "" {
		says = "up to " + greatest
	} else if greatest == "" {
		says = least + " or more"
	}
	guard := g.add(drivers.GuardRange, strings.Join(append([]string{says}, others...), ", or "))
	guard.Min, guard.Max, guard.Labels = least, greatest, others
}

func (g *guarding) value() {
	from, to := g.from.Kind, g.to.Kind
	switch {
	case numeric(from) && (numeric(to) || to == drivers.Bit):
		g.number()
	case dated(from) && dated(to):
		g.date()
	case (timed(from) || from == drivers.Opaque) && timed(to):
		g.clock()
	case from == drivers.JSON && to == drivers.JSON:
		g.document()
	case from == drivers.JSON && to == drivers.Array:
		g.add(drivers.GuardList, "a JSON list")
		g.open = true
	case to == drivers.Enum && textual(from):
		if labelChecks(g.from, g.to) != nil {
			g.add(drivers.GuardLabel, "the source's labels").Labels = g.to.Labels
		}
	case to == drivers.Set:
		if from != drivers.Set || labelChecks(g.from, g.to) != nil {
			g.add(drivers.GuardSet, "the source's labels, in their order").Labels = g.to.Labels
		}
	case to == drivers.Text && from != drivers.Bytes:
		g.text()
	case from == to && (to == drivers.Bytes || to == drivers.Bit):
		g.length(map[drivers.Kind]string{drivers.Bytes: "bytes", drivers.Bit: "bits"}[to], g.to.Fixed)
	case from == drivers.UUID && to == drivers.Bytes:
	case from == drivers.Bytes && to == drivers.UUID:
		g.open = !g.from.Fixed
	case from == drivers.Text && to == drivers.UUID:
		g.add(drivers.GuardPattern, "a UUID").Pattern = strings.ReplaceAll(patterns[to], "a-f", "a-fA-F")
	case from == drivers.Text && patterns[to] != "" && to != drivers.Array:
		g.add(drivers.GuardPattern, "a value of the type "+g.to.Native).Pattern = patterns[to]
		g.open = true
	default:
		g.open = true
	}
}

func (g *guarding) number() {
	from, to := g.from, g.to
	whole := from.Kind == drivers.Integer || from.Kind == drivers.Bool
	switch {
	case from.Kind == drivers.Bool && from.Bits == 0: // it holds 0 and 1 alone
	case to.Kind == drivers.Bit:
		least, greatest := integerRange(drivers.Type{Bits: int(to.Length), Unsigned: true})
		g.integer(whole, least, greatest)
	case to.Kind == drivers.Bool:
		g.integer(whole, "0", "1")
	case to.Kind == drivers.Integer && isYear(to):
		g.within(firstYear, to.Max, "0")
	case to.Kind == drivers.Integer:
		least, greatest := integerRange(to)
		g.integer(whole, least, greatest)
	case to.Kind == drivers.Decimal || g.rounds:
		if g.decimal(whole); g.rounds && to.Precision > map[int]int{32: 6, 64: 15}[to.Bits] {
			g.add(drivers.GuardFloat, "a number that "+to.Native+" keeps")
		}
	default:
		g.float()
	}
}

// integer leaves out the bounds that the column has already.
func (g *guarding) integer(whole bool, least, greatest string) {
	if has, most := integerRange(g.from); whole && has != "" {
		if compareIntegers([]byte(has), []byte(least)) >= 0 {
			least = ""
		}
		if compareIntegers([]byte(most), []byte(greatest)) <= 0 {
			greatest = ""
		}
	}
	if g.within(least, greatest); !whole && (g.from.Precision == 0 || g.from.Scale > 0) {
		g.count(drivers.GuardPlaces, "%d digits after the point", 0)
	}
}

func (g *guarding) decimal(whole bool) {
	from, to := g.from, g.to
	var least, greatest string
	if to.Precision > 0 && (from.Kind != drivers.Decimal || from.Precision == 0 || from.Precision-from.Scale > to.Precision-to.Scale) {
		greatest = strings.TrimSuffix(cmp.Or(strings.Repeat("9", max(to.Precision-to.Scale, 0)), "0")+"."+strings.Repeat("9", max(to.Scale, 0)), ".")
		least = "-" + greatest
	}
	if to.Unsigned && !from.Unsigned {
		least = "0"
	}
	if g.within(least, greatest); greatest == "" {
		g.finite()
	}
	if !whole && to.Precision > 0 && (from.Precision == 0 || from.Scale > to.Scale) {
		g.count(drivers.GuardPlaces, "%d digits after the point", int64(to.Scale))
	}
}

func (g *guarding) finite() {
	if g.from.Holds.Has(drivers.NonFinite) && !g.to.Holds.Has(drivers.NonFinite) {
		g.add(drivers.GuardFinite, "a finite number")
	}
}

func (g *guarding) float() {
	from, to := g.from, g.to
	if g.finite(); to.Unsigned && !from.Unsigned {
		g.within("0", "")
	}
	if from.Kind != drivers.Float {
		g.add(drivers.GuardFloat, "a number that "+to.Native+" keeps")
		return
	}
	if g.open = from.Bits > to.Bits || to.Precision > 0; to.Holds.Has(drivers.OneZero) && !from.Holds.Has(drivers.OneZero) {
		g.add(drivers.GuardZero, "a number other than -0")
	}
}

func (g *guarding) date() {
	from, to := g.from, g.to
	if from.Holds.Has(drivers.ZeroDate) && !to.Holds.Has(drivers.ZeroDate) {
		g.add(drivers.GuardCalendar, "a date of the calendar")
	}
	if !to.Holds.Has(drivers.NonFinite) && (from.Min != to.Min || from.Max != to.Max) {
		var others []string
		if g.epoch {
			others = []string{epochMoment}
		}
		g.within(to.Min, to.Max, others...)
	}
	if to.Kind == drivers.Date {
		g.open = g.open || from.Kind != drivers.Date
	} else if from.Kind != drivers.Date {
		g.fraction(from.Scale)
	}
}

func (g *guarding) fraction(has int) {
	if has > g.to.Scale {
		g.count(drivers.GuardPlaces, "%d digits after the second", int64(g.to.Scale))
	}
}

func (g *guarding) clock() {
	has, least, greatest := g.from.Scale, g.to.Min, g.to.Max
	if g.from.Kind == drivers.Opaque {
		g.add(drivers.GuardHours, "hours, and no days or months")
		has = 6
	}
	if g.to.Kind == drivers.Time {
		least, greatest = "00:00:00", "24:00:00"
	}
	if g.from.Kind != drivers.Time && (g.from.Min != least || g.from.Max != greatest) {
		g.within(least, greatest)
	}
	g.fraction(has)
}

func (g *guarding) nul() {
	if g.from.Holds.Has(drivers.NUL) && !g.to.Holds.Has(drivers.NUL) {
		g.add(drivers.GuardNUL, "text with no NUL")
	}
}

// document cannot ask for a key that is not repeated, since a server parses the text before it can be asked anything.
func (g *guarding) document() {
	if g.nul(); g.to.Holds.Has(drivers.BoundedJSON) && !g.from.Holds.Has(drivers.BoundedJSON) {
		g.add(drivers.GuardJSON, "JSON whose numbers and depth the source keeps")
	}
	g.open = !g.to.Holds.Has(drivers.Verbatim) && g.from.Holds.Has(drivers.Verbatim)
}

func (g *guarding) text() {
	from, to := g.from, g.to
	if g.nul(); to.Fixed && !from.Fixed && from.Kind == drivers.Text {
		g.add(drivers.GuardSpace, "text with no space at its end")
	}
	g.length("characters", false)
	switch holds := repertoires[to.Charset]; {
	case from.Kind != drivers.Text || from.Charset == to.Charset:
	case holds != nil:
		g.add(drivers.GuardCharset, "the characters of "+to.Charset).Ranges = rangesOf(holds)
	case from.Charset != "" && to.Charset != "" && to.Charset != "utf8mb4":
		g.add(drivers.GuardCharset, "the characters of "+to.Charset)
	default:
		g.open = !slices.Contains([]string{"", "utf8mb4", "utf16", "utf32"}, to.Charset)
	}
}

func (g *guarding) length(unit string, exact bool) {
	from, to := g.from, g.to
	switch {
	case exact && (!from.Fixed || from.Length != to.Length):
		g.count(drivers.GuardWidth, "just %d "+unit, to.Length)
	case to.Length > 0 && to.Length != to.MaxBytes && (from.Length == 0 || from.Length > to.Length):
		g.count(drivers.GuardLength, "up to %d "+unit, to.Length)
	}
	const beyondAnyPacket = 1 << 30
	switch {
	case to.MaxBytes == 0 || to.MaxBytes > beyondAnyPacket || fitsBytes(from, to):
	case to.Charset == "" || strings.HasPrefix(to.Charset, "utf8"):
		g.count(drivers.GuardSize, "up to %d bytes", to.MaxBytes)
	default:
		g.count(drivers.GuardLength, "up to %d "+unit, to.MaxBytes)
	}
}

// rangesOf lists a repertoire, which has nothing beyond the first plane.
func rangesOf(holds func(rune) bool) (ranges [][2]rune) {
	for r := rune(utf8.RuneSelf); r <= 0xFFFF; r++ {
		switch last := len(ranges) - 1; {
		case !holds(r) || utf16.IsSurrogate(r):
		case last >= 0 && ranges[last][1] == r-1:
			ranges[last][1] = r
		default:
			ranges = append(ranges, [2]rune{r, r})
		}
	}
	return ranges
}
