package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// columnsNamed calls found for each column that table.column names.
func (p *Plan) columnsNamed(name string, found func(table *Table, column string)) {
	for _, table := range p.Tables {
		for _, spelling := range spellings(table.From.Name) {
			if column, ok := strings.CutPrefix(name, spelling+"."); ok && table.From.Column(column) >= 0 {
				found(table, column)
			}
		}
	}
}

func (p *Plan) refuseUnmatched(flag, name, what string) {
	p.refuse("", "", fmt.Sprintf("%s %s matches no %s that is migrated.", flag, name, what),
		"Correct it or leave it out. Names are the source's, and keep their case.")
}

func (p *Plan) matchOverrides(overrides spec.Pairs) map[drivers.Name]map[string]string {
	matched := map[drivers.Name]map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		used := false
		p.columnsNamed(name, func(table *Table, column string) {
			matched[table.From.Name] = with(matched[table.From.Name], column, overrides[name])
			table.Overridden = append(table.Overridden, column)
			used = true
		})
		if !used {
			p.refuseUnmatched("--type-override", name, "table.column")
		}
	}
	return matched
}

// Keep is the redaction rule that changes nothing: the user's word that a column may be copied as it is.
const Keep = "keep"

// matchRedactions gives each column its rule: that for its table, or else for the nearest table that
// it inherits from, or else for the bare column.
func (p *Plan) matchRedactions(rules spec.Pairs) {
	qualified := map[drivers.Name]map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		used := slices.ContainsFunc(p.Tables, func(table *Table) bool { return table.From.Column(name) >= 0 })
		p.columnsNamed(name, func(table *Table, column string) {
			qualified[table.From.Name], used = with(qualified[table.From.Name], column, rules[name]), true
		})
		if !used {
			p.refuseUnmatched("--redact", name, "column")
		}
	}
	for _, table := range p.Tables {
		for _, column := range table.From.Columns {
			rule := table.nearest(func(name drivers.Name) string { return qualified[name][column.Name] })
			switch rule = cmp.Or(rule, rules[column.Name]); rule {
			case "":
			case Keep:
				table.Kept = append(table.Kept, column.Name)
			default:
				table.Redact = with(table.Redact, column.Name, rule)
			}
		}
	}
}

// nearest returns the first text that is given for the table or one of its ancestors.
func (t *Table) nearest(given func(drivers.Name) string) string {
	text := given(t.From.Name)
	for _, ancestor := range t.From.Ancestors {
		text = cmp.Or(text, given(ancestor))
	}
	return text
}

func (p *Plan) matchConditions(conditions spec.Pairs) {
	given := map[drivers.Name]string{}
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		at := slices.IndexFunc(p.Tables, func(t *Table) bool { return Is(t.From.Name, name) })
		if at < 0 {
			p.refuseUnmatched("--where", name, "table")
			continue
		}
		given[p.Tables[at].From.Name] = conditions[name]
	}
	for _, table := range p.Tables {
		table.Where = table.nearest(func(name drivers.Name) string { return given[name] })
	}
}

func with(pairs map[string]string, name, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[name] = value
	return pairs
}

// Guard makes a refusal name this table, and takes out of it what a redaction rule hides.
func (t *Table) Guard(err error) error {
	refusal := drivers.AsRefusal(err)
	if refusal == nil || drivers.IsTransient(err) {
		return err
	}
	guarded := *refusal
	if guarded.Table == t.To.Name.String() {
		guarded.Table = t.Name()
	}
	if guarded.Table == "" {
		guarded.Table, guarded.Cause = t.Name(), "could not be migrated. "+guarded.Cause
	}
	if len(t.Redact) > 0 {
		guarded.Detail = ""
		if len(t.From.Key) > 0 && !t.Keyed() {
			guarded.Key = ""
		}
	}
	return &guarded
}
