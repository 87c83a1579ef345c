package transform

import (
	"slices"
	"strings"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// uniqueGuards covers each unique key of To that From lacks, or that would take two of From's texts as one.
func uniqueGuards(table *plan.Table) (guards []drivers.Guard) {
	for _, index := range table.To.Indexes {
		if !index.Unique || !ofColumns(&table.To, index) {
			continue
		}
		guard := drivers.Guard{Kind: drivers.GuardUnique}
		for _, part := range index.Parts {
			at := table.To.Column(part.Column)
			from, fits := table.From.Columns[at], table.To.Columns[at].Type
			guard.Parts = append(guard.Parts, drivers.Guard{Column: from, Fits: fits, Number: int64(part.Prefix)})
			if from.Type.Kind == drivers.Text && fits.Kind == drivers.Text &&
				(fits.Ignores&^from.Type.Ignores != 0 || fits.Pads && !from.Type.Pads && !from.Type.Fixed && !fits.Fixed && !trimmedUnique(&table.From, from.Name)) {
				guard.Column, guard.Fits, guard.Says = from, fits, "a value that is unique by the source's rules for text"
			}
		}
		if guard.Says == "" && immediate(index) && !keptUnique(&table.From, guard.Parts) {
			guard.Column, guard.Fits, guard.Says = guard.Parts[0].Column, guard.Parts[0].Fits, "a value that the source's unique key "+index.Name+" takes"
		}
		if guard.Says != "" {
			guards = append(guards, guard)
		}
	}
	return guards
}

// ofColumns reports whether an index is over all rows, and has only columns that return.
func ofColumns(table *drivers.Table, index drivers.Index) bool {
	return index.Where == "" && len(index.Parts) > 0 && !slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool { return table.Column(part.Column) < 0 })
}

// immediate reports whether a plain unique index would refuse just what this one does.
func immediate(index drivers.Index) bool { return !index.Deferrable && index.Method != "exclusion" }

// keptUnique reports whether a unique index of the table needs no more than the parts. An expression counts for the column that it mentions.
func keptUnique(table *drivers.Table, parts []drivers.Guard) bool {
	among := func(own drivers.IndexPart) bool {
		return slices.ContainsFunc(parts, func(part drivers.Guard) bool {
			short := part.Number == 0 || own.Prefix > 0 && int64(own.Prefix) <= part.Number
			return own.Column == part.Column.Name && short || mentions(own.Expression, part.Column.Name)
		})
	}
	return slices.ContainsFunc(table.Indexes, func(index drivers.Index) bool {
		return index.Unique && index.Where == "" && !slices.ContainsFunc(index.Parts, func(own drivers.IndexPart) bool { return !among(own) })
	})
}

// trimmedUnique reports whether a unique index has an expression of the column, as penstock gives one that must ignore trailing spaces.
func trimmedUnique(table *drivers.Table, column string) bool {
	return slices.ContainsFunc(table.Indexes, func(index drivers.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool { return mentions(part.Expression, column) })
	})
}

// unmatchedRules returns From's names for the columns of To's checks, and of its unique indexes that no guard could stand for,
// where From has no rule of that text or named after it.
func unmatchedRules(table *plan.Table) (columns []string) {
	own := rulesOf(&table.From)
	for _, r := range rulesOf(&table.To) {
		if r.plain || slices.ContainsFunc(own, func(other rule) bool {
			return other.text == r.text || strings.Contains(strings.ToLower(other.name), strings.ToLower(r.name))
		}) {
			continue
		}
		for at, column := range table.To.Columns {
			if mentions(r.text, column.Name) {
				columns = append(columns, table.From.Columns[at].Name)
			}
		}
	}
	return columns
}

// rule is a check or a unique index. plain says that it is a key for which a guard can stand.
type rule struct {
	name, text string
	plain      bool
}

func rulesOf(table *drivers.Table) (rules []rule) {
	for _, check := range table.Checks {
		rules = append(rules, rule{name: check.Name, text: check.Expression})
	}
	for _, index := range table.Indexes {
		texts := []string{index.Where}
		for _, part := range index.Parts {
			texts = append(texts, part.Column, part.Expression)
		}
		if index.Unique {
			rules = append(rules, rule{index.Name, strings.Join(texts, " "), ofColumns(table, index) && immediate(index)})
		}
	}
	return rules
}
