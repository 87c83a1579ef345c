package load

import (
	"cmp"
	"context"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// save writes the new plan into the ledger. ranges are those of the fresh tables.
func (r *revision) save(ctx context.Context, tx ledger.Tx, head *ledger.Head, ranges [][]drivers.Range) error {
	numbers := map[drivers.Name]int{}
	for _, table := range r.gone {
		numbers[table.Plan.From.Name] = table.Number
	}
	tables := make([]ledger.Table, len(r.fresh))
	for i, table := range r.fresh {
		head.Serial++
		tables[i] = ledger.Table{Plan: table, State: ledger.State{
			Number: cmp.Or(numbers[table.From.Name], head.Serial), Generation: head.Serial, Name: table.Name(), Since: r.since,
			Writes:   r.writes[table.From.Name],
			Estimate: estimate(table, ranges[i]), Chunks: len(ranges[i]),
		}}
	}
	chunks := r.pack(tables, ranges, head)
	for _, a := range r.amended {
		a.table.Plan, a.table.Indexed = a.to, false
		tables = append(tables, a.table)
	}
	ours := make([]plan.Owned, len(r.plan.Tables))
	for i, table := range r.plan.Tables {
		ours[i] = plan.Owned{Name: table.To.Name, Adopted: table.Adopted}
	}
	for _, write := range []func() error{
		func() error { return r.forgetChunks(ctx, tx) },
		func() error { return tx.RemoveTables(ctx, r.gone) },
		func() error { return tx.PutTables(ctx, tables) },
		func() error { return ledger.Pending.PutAll(ctx, tx, chunks, ledger.Chunk.Key) },
		func() error { return tx.Tally(ctx, len(chunks), 0) },
		func() error { return tx.PutSteps(ctx, r.plan.Steps) },
		func() error { return tx.PutOurs(ctx, ours) },
		func() error { return tx.RecordWithheld(ctx, r.fresh, r.Secret) },
		func() error { return r.saveProgress(ctx, tx) },
	} {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}

func estimate(table *plan.Table, ranges []drivers.Range) int64 {
	var rows int64
	for _, part := range ranges {
		rows += part.Rows
	}
	return max(rows, table.From.Rows)
}

// saveProgress starts the stream at the new position if no table needs what lies before it, and
// has the horizon taken again.
func (r *revision) saveProgress(ctx context.Context, tx ledger.Tx) error {
	switch {
	case !r.Spec.Live():
		return tx.PutProgress(ctx, ledger.Progress{})
	case r.since == "":
		return nil
	case len(r.kept) == 0:
		r.progress.Position, r.progress.AsOf = r.since, r.sinceTime
	}
	r.progress.Horizon = ""
	return tx.PutProgress(ctx, r.progress)
}

// forgetChunks removes the chunks and the queued keys that belong to no kept table.
func (r *revision) forgetChunks(ctx context.Context, tx ledger.Tx) error {
	if len(r.gone) == 0 {
		return nil
	}
	kept := map[int]bool{}
	for _, table := range r.kept {
		kept[table.Generation] = true
	}
	for _, kind := range []ledger.Kind[ledger.Chunk]{ledger.Pending, ledger.Done} {
		chunks, err := kind.List(ctx, tx, "", 0)
		if err != nil {
			return err
		}
		var void []string
		for _, chunk := range chunks {
			if !slices.ContainsFunc(chunk.Pieces, func(p ledger.Piece) bool { return kept[p.Generation] }) {
				void = append(void, chunk.Key())
			}
		}
		done := 0
		if kind == ledger.Done {
			done = len(void)
		}
		if err := tx.Tally(ctx, -len(void), -done); err != nil {
			return err
		}
		if err := cmp.Or(kind.Remove(ctx, tx, void...), ledger.Failures.Remove(ctx, tx, void...)); err != nil {
			return err
		}
	}
	differing, err := ledger.Differing.List(ctx, tx, "", 0)
	for _, keys := range differing {
		if err == nil && !kept[keys.Generation] {
			err = ledger.Differing.Remove(ctx, tx, keys.ID)
		}
	}
	return err
}

// resume hands the parked chunks out again, and says what is left to do.
func (r *revision) resume(ctx context.Context, tx ledger.Tx, head *ledger.Head) (Work, error) {
	work := Work{Planned: head.Planned, Build: !head.Built}
	failures, err := ledger.Failures.List(ctx, tx, "", 0)
	if err != nil {
		return work, err
	}
	for i := range failures {
		failures[i].Retried = true
	}
	if err := ledger.Failures.PutAll(ctx, tx, failures, func(f ledger.Failure) string { return ledger.Number(f.Chunk) }); err != nil {
		return work, err
	}
	if err := r.forgetVerdicts(ctx, tx); err != nil {
		return work, err
	}
	states, err := tx.States(ctx)
	if err != nil {
		return work, err
	}
	head.Digest, head.Whole, head.Unordered, head.Dirty = r.plan.Digest, r.plan.Whole, r.plan.Unordered, false
	for _, state := range states {
		work.Index = work.Index || !state.Indexed
		work.CatchUp = work.CatchUp || r.Spec.Live() && (!state.CaughtUp || state.Unsettled)
		work.Verify = work.Verify || !state.Verified && r.Spec.Depth() != spec.DepthNone
		head.Dirty = head.Dirty || state.Stale != ""
	}
	pending, err := ledger.Pending.List(ctx, tx, "", 1)
	if work.Copy = len(pending) > 0; work.Copy {
		head.Phase = spec.PhaseLoading
	} else if r.Spec.Live() {
		head.Phase = spec.PhaseCatchingUp
	}
	return work, cmp.Or(err, tx.PutTrouble(ctx, ledger.Trouble{}))
}

// forgetVerdicts has every table compared again, unless the last comparison was deep enough and
// the stream keeps it true. A source that nobody follows may have changed since.
func (r *revision) forgetVerdicts(ctx context.Context, tx ledger.Tx) error {
	last, err := tx.Report(ctx)
	if err != nil || last == nil {
		return err
	}
	if depth := r.Spec.Depth(); r.Spec.Live() && depth != spec.DepthNone && last.Depth.Covers(depth) {
		return nil
	}
	return tx.ForgetReport(ctx)
}
