// Package repair makes a target's rows equal to the source's. The verifier says which rows; they
// travel by the copy's own path, so that the verifier still checks work that it did not do.
package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/activities/internal/verify"
	"github.com/penstock-db/penstock/drivers"
)

// Job is one repair, connected.
type Job struct {
	Source drivers.Source
	Target drivers.Target
	Pair   verify.Pair
}

// Admit refuses a target that the application may own, or that the named migration still writes to.
func Admit(ctx context.Context, target drivers.Target, migration string) error {
	ids, err := ledger.CutOver(ctx, target)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		return &drivers.Refusal{
			Cause:  "The target has been cut over, by the migration " + strings.Join(ids, ", ") + ". A repair would undo the application's writes.",
			Remedy: "Verify without --repair, and correct by hand what should be corrected.",
		}
	}
	head, found, err := ledger.New(target, migration).Head(ctx)
	if err == nil && found && head.Owner != "" && !head.Phase.Ended() {
		err = &drivers.Refusal{
			Cause:  "The migration " + migration + " follows the source into this target, and only it may write there.",
			Remedy: "Load a table again with: penstock replay " + migration + " --table TABLE",
		}
	}
	return err
}

// Table repairs some ranges of a table in one transaction. A table whose rows cannot be looked up
// by key is loaded again.
func (j Job) Table(ctx context.Context, table *plan.Table, ranges []verify.Range) error {
	rows, err := transform.New(table, j.Pair.Secret)
	if err != nil {
		return err
	}
	computed := slices.ContainsFunc(table.From.Key, func(at int) bool { return table.From.Columns[at].Computed })
	if !table.Keyed() || computed || j.Pair.Source.Queries() == nil {
		return j.write(ctx, table, rows, func(w *writer) error { return w.reload(ctx) })
	}

	keys, err := newSpool(j.Pair.Scratch)
	if err != nil {
		return err
	}
	defer keys.close()
	for _, r := range ranges {
		if _, err := j.Pair.Full(ctx, table, r, keys.add); err != nil {
			return err
		}
	}
	// An update keeps the columns that only the target has. It cannot swap unique values, or tell
	// apart rows that share a key; removing every differing row first can.
	if enforcesKey(&table.To) {
		err = j.write(ctx, table, rows, func(w *writer) error { return w.update(ctx, keys) })
		if refusal := drivers.AsRefusal(err); refusal == nil || !refusal.Conflict {
			return err
		}
	}
	return j.write(ctx, table, rows, func(w *writer) error { return w.replace(ctx, keys) })
}

func enforcesKey(table *drivers.Table) bool {
	key := slices.Sorted(slices.Values(table.Key))
	return slices.ContainsFunc(table.Indexes, func(index drivers.Index) bool {
		return !index.Deferrable && slices.Equal(slices.Sorted(slices.Values(table.KeyOf(index))), key)
	})
}

func (j Job) write(ctx context.Context, table *plan.Table, rows *transform.Rows, work func(*writer) error) error {
	return ledger.New(j.Target, "").Do(ctx, func(tx ledger.Tx) error {
		if err := work(&writer{source: j.Source, tx: tx, table: table, rows: rows}); err != nil {
			return err
		}
		return Admit(ctx, j.Target, "") // a cutover may have come meanwhile
	})
}
