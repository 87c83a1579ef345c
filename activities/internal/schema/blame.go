package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/drivers"
)

// blame acts on a batch of steps that failed. Rows that break a rule can only be corrected at the
// source, so a replay must load their tables again. Where cascades ran over newer rows, the fault
// may be ours, and the tables are first compared and repaired once more. The source's own tables are
// never emptied for a proof of the way back, whose stream brings the correction.
func (s *Schema) blame(ctx context.Context, batch []drivers.Step, err error) error {
	refusal := migration.Permanent(ctx, err)
	if refusal == nil {
		return err
	}
	tables := s.involved(batch, refusal.Table)
	if slices.ContainsFunc(tables, func(t ledger.Table) bool { return t.Plan.HidesValues || len(t.Plan.Redact) > 0 }) {
		refusal.Detail, refusal.Key = "", ""
	}
	if !refusal.Conflict {
		return refusal
	}
	for _, table := range tables {
		table.Plan.BlameCollation(refusal)
	}
	doubtful := slices.DeleteFunc(slices.Clone(tables), func(t ledger.Table) bool { return !t.Doubtful() })
	if s.m.Back && len(doubtful) == 0 && !slices.ContainsFunc(batch, func(step drivers.Step) bool { return !step.Proves() }) {
		return refusal
	}
	recorded := s.m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		for _, table := range doubtful {
			if err := tx.ChangeState(ctx, table.State, func(state *ledger.State) { state.NeedsRepair = true }); err != nil {
				return err
			}
		}
		for _, table := range tables {
			if len(doubtful) == 0 {
				if err := tx.MarkStale(ctx, head, "its rows broke a constraint", table.State); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if recorded == nil && len(doubtful) > 0 {
		return &migration.StaleError{Reason: fmt.Sprintf("%s must be compared and repaired after cascades.", doubtful[0].Name)}
	}
	return cmp.Or(recorded, error(refusal))
}

// involved returns the tables of the batch's steps, and their parents: just those of the named
// table's steps, if it has any.
func (s *Schema) involved(batch []drivers.Step, name string) []ledger.Table {
	named := slices.DeleteFunc(slices.Clone(batch), func(step drivers.Step) bool {
		table, planned := s.tables[step.Table]
		return !planned || table.Name != name && table.Plan.To.Name.String() != name
	})
	if len(named) > 0 {
		batch = named
	}
	var tables []ledger.Table
	seen := map[drivers.Name]bool{}
	for _, step := range batch {
		for _, name := range []drivers.Name{step.Table, step.Parent} {
			if table, planned := s.tables[name]; planned && !seen[name] {
				tables, seen[name] = append(tables, table), true
			}
		}
	}
	return tables
}
