package load

import (
	"cmp"
	"context"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// reshape removes from the target what the revision does not keep, and creates what it adds.
func (r *revision) reshape(ctx context.Context) error {
	if err := r.removeTables(ctx); err != nil {
		return err
	}
	steps := r.undoSteps()
	for _, a := range r.amended {
		if !a.to.Adopted {
			steps = append(steps, r.Target.Amend(&a.table.Plan.To, &a.to.To)...)
		}
	}
	fresh := map[drivers.Name]bool{{}: true}
	for _, table := range r.fresh {
		fresh[table.From.Name] = true
	}
	for _, step := range r.plan.Steps {
		if step.Stage == drivers.StageCreate && fresh[step.Table] {
			steps = append(steps, step)
		}
	}
	return r.writer.Build(ctx, steps)
}

// removeTables drops each of our tables that is not kept, or empties it if it is not of our making.
func (r *revision) removeTables(ctx context.Context) error {
	known := map[drivers.Name]*drivers.Table{}
	for _, table := range r.gone {
		known[table.Plan.To.Name] = &table.Plan.To
	}
	kept := map[drivers.Name]bool{}
	for _, table := range r.kept {
		kept[table.Plan.To.Name] = true
	}
	var names []drivers.Name
	for _, owned := range r.ours {
		if !kept[owned.Name] {
			names = append(names, owned.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	existing, err := r.Target.Inspect(ctx, names)
	if err != nil {
		return err
	}
	for _, owned := range slices.Backward(r.ours) {
		found, exists := existing[owned.Name]
		table := &found.Table
		if planned := known[owned.Name]; planned != nil {
			table = planned
		}
		switch {
		case !exists:
		case owned.Adopted:
			err = r.writer.Do(ctx, func(tx ledger.Tx) error { return tx.Clear(ctx, table, drivers.Range{}) })
		default:
			err = r.writer.Drop(ctx, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// undoSteps undoes, last first, the old steps that the new plan has changed or lacks.
func (r *revision) undoSteps() []drivers.Step {
	form := func(step drivers.Step) string { return cmp.Or(step.Form, plan.Hash(step)) }
	current := map[string]bool{}
	for _, step := range r.plan.Steps {
		current[form(step)] = true
	}
	var undo []drivers.Step
	for _, step := range slices.Backward(r.oldSteps) {
		if len(step.Undo) > 0 && !current[form(step)] {
			undo = append(undo, drivers.Step{Table: step.Table, Label: "the removal of " + step.Label, SQL: step.Undo})
		}
	}
	return undo
}
