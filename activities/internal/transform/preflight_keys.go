package transform

import (
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform/redact"
	"github.com/penstock-db/penstock/drivers"
)

// checkUnique refuses a rule under which two rows could get the same entry in a unique index.
func (p *preflight) checkUnique(table *plan.Table, at int, rule redact.Rule) {
	sides := []*drivers.Table{&table.From}
	if table.Adopted {
		sides = append(sides, &table.To)
	}
	for _, side := range sides {
		for _, index := range side.Indexes {
			if index.Unique && collides(side, index, at, rule) && !holdsPlainKey(table, side, index) {
				p.refuseRule(table, table.From.Columns[at].Name, "can give two rows the same value, but the column must stay unique",
					"Use hash:sha256, hash:hmac-sha256, randomize:email or randomize:uuid, which keep values distinct.")
				return
			}
		}
	}
}

func collides(side *drivers.Table, index drivers.Index, at int, rule redact.Rule) bool {
	name := side.Columns[at].Name
	if rule.Null && !index.NullsNotDistinct && slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool { return part.Column == name }) {
		return false
	}
	return slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool {
		if part.Column == name {
			return rule.Distinct == 0 || part.Prefix > 0 && part.Prefix < rule.Distinct
		}
		computed := side.Column(part.Column)
		return rule.Distinct == 0 && (mentions(part.Expression, name) ||
			computed >= 0 && side.Columns[computed].Computed && slices.Contains(inputs(side, computed), at))
	})
}

// holdsPlainKey reports whether an index has all columns of a key that no rule touches.
func holdsPlainKey(table *plan.Table, side *drivers.Table, index drivers.Index) bool {
	return table.Keyed() && !slices.ContainsFunc(table.From.Key, func(at int) bool {
		return side.Columns[at].Computed || !slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool {
			return part.Column == side.Columns[at].Name && part.Prefix == 0
		})
	})
}

// checkForeignKeys refuses a foreign key whose two ends would no longer hold the same values.
func (p *preflight) checkForeignKeys(child *plan.Table) {
	for _, key := range child.From.ForeignKeys {
		parent := p.tables[key.Parent]
		if parent == nil {
			continue
		}
		for i, name := range key.Columns {
			other := key.ParentColumns[i]
			rule, theirs := child.Redact[name], parent.Redact[other]
			switch {
			case rule != theirs:
				p.refuse(child, name, fmt.Sprintf("has %s, but it refers to %s.%s, which has %s.", ruleName(rule), parent.Name(), other, ruleName(theirs)),
					fmt.Sprintf("Give both ends the same rule: --redact %s.%s=RULE --redact %s.%s=RULE", child.Name(), name, parent.Name(), other))
			case rule == "null" && plan.Cascades(key):
				p.refuseRule(child, name, "would cut the rows off from the cascades of "+parent.Name(), "Give both ends hash:hmac-sha256.")
			case rule != "" && redact.DrawsFromRow(parent, parent.From.Column(other)):
				p.refuse(child, name, fmt.Sprintf("refers to %s.%s, which is not unique, so %s would give the two different values.", parent.Name(), other, rule),
					"Give both ends hash:hmac-sha256.")
			}
		}
	}
}

func ruleName(rule string) string {
	if rule == "" {
		return "no rule"
	}
	return "the rule " + rule
}
