package transform

import (
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// CheckRevision refuses a new plan in which data that a rule or a condition held back may have come
// under a name that the spec does not cover. A catalog does not say what a name used to be.
func CheckRevision(before, after []*plan.Table, s spec.Spec) []drivers.Refusal {
	if len(before) == 0 || len(s.Redact)+len(s.Where) == 0 {
		return nil
	}
	known, hidden := map[drivers.Name]*plan.Table{}, map[string]bool{}
	for _, table := range before {
		known[table.From.Name] = table
		for name := range table.Redact {
			hidden[name] = true
		}
	}
	var refusals []drivers.Refusal
	for _, table := range after {
		name, was := table.Name(), known[table.From.Name]
		if was == nil && len(table.Redact)+len(table.Kept) == 0 && table.Where == "" && !slices.Contains(s.IncludeTable, name) {
			refusals = append(refusals, drivers.Refusal{
				Table: name, Cause: "is new or renamed, and may hold what --redact or --where keeps from the target.",
				Remedy: fmt.Sprintf("Give it rules, pass --exclude-table %s, or copy it as it is with --redact %[1]s.%s=%s", name, firstColumn(table), plan.Keep),
			})
			continue
		}
		for at, column := range table.From.Columns {
			if table.Redact[column.Name] != "" || column.Computed || slices.Contains(table.Kept, column.Name) {
				continue
			}
			cause := ""
			if original := mayHaveBeen(was, table, at); original != "" {
				cause = fmt.Sprintf("has no rule, and may be the redacted column %s under a new name.", original)
			} else if hidden[column.Name] && (was == nil || was.From.Column(column.Name) < 0) {
				cause = "is new and has no rule, though a column of that name is redacted in another table."
			}
			if cause != "" {
				refusals = append(refusals, drivers.Refusal{
					Table: name, Column: column.Name, Cause: cause,
					Remedy: fmt.Sprintf("Give it a rule with --redact %s.%s=RULE, or copy it as it is with the rule %s.", name, column.Name, plan.Keep),
				})
			}
		}
	}
	return refusals
}

func firstColumn(table *plan.Table) string {
	if len(table.From.Columns) == 0 {
		return "COLUMN"
	}
	return table.From.Columns[0].Name
}

// mayHaveBeen names a redacted column of the old table that the column at a position may be. A redacted
// column that is gone or has moved may now be any new column, or the one in its place.
func mayHaveBeen(was, table *plan.Table, at int) string {
	if was == nil {
		return ""
	}
	positions := make([]int, len(table.From.Columns))
	for i, column := range table.From.Columns {
		positions[i] = was.From.Column(column.Name)
	}
	onlyDropped := slices.IsSorted(positions) && !slices.Contains(positions, -1)
	for old, column := range was.From.Columns {
		now := table.From.Column(column.Name)
		if was.Redact[column.Name] != "" && now != old && (now < 0 || !onlyDropped) && (at == old || positions[at] < 0) {
			return column.Name
		}
	}
	return ""
}
