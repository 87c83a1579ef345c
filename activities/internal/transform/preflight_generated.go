package transform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// mentions reports whether an expression may use a column. It errs toward "may".
func mentions(expression, name string) bool {
	if !strings.Contains(strings.ToLower(expression), strings.ToLower(strings.Split(strings.ReplaceAll(name, "`", `"`), `"`)[0])) {
		return false
	}
	quoted := strings.NewReplacer(`"`, `""?`, "`", "``?").Replace(regexp.QuoteMeta(name))
	return regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + quoted + `($|[^\pL\pN_])`).MatchString(expression)
}

// inputs lists the columns from which a column is generated, also by way of other generated columns.
func inputs(table *drivers.Table, at int) []int {
	found := []int{at}
	for next := 0; next < len(found); next++ {
		expression := table.Columns[found[next]].Generated
		for i, column := range table.Columns {
			if expression != "" && !slices.Contains(found, i) && mentions(expression, column.Name) {
				found = append(found, i)
			}
		}
	}
	return found[1:]
}

// checkGenerated refuses a generated column that would bring an original to the target: one that the
// target computes again in spite of its rule, and one that is copied as data though its input has a rule.
func (p *preflight) checkGenerated(table *plan.Table) {
	if len(table.Redact) == 0 {
		return
	}
	for at, column := range table.From.Columns {
		var all, redacted []string
		for _, input := range inputs(&table.From, at) {
			name := table.From.Columns[input].Name
			if all = append(all, name); table.Redact[name] != "" {
				redacted = append(redacted, name)
			}
		}
		switch ruled := table.Redact[column.Name] != ""; {
		case ruled && column.Computed:
			p.refuseRule(table, column.Name, "the target would undo, since it generates the column",
				"Redact what it is made from instead: "+strings.Join(all, ", ")+".")
		case !ruled && !column.Computed && len(redacted) > 0:
			p.refuse(table, column.Name, fmt.Sprintf("is generated from the redacted %s and is copied as data, so it would keep the original.", strings.Join(redacted, ", ")),
				fmt.Sprintf("Give it a rule too: --redact %s.%s=RULE", table.Name(), column.Name))
		}
	}
}
