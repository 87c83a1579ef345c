package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// revision is the way from the ledger's plan to a new one.
type revision struct {
	Job
	writer *ledger.Writer

	// What the ledger holds.
	head     ledger.Head
	old      []ledger.Table
	oldSteps []drivers.Step
	ours     []plan.Owned
	progress ledger.Progress
	failures []ledger.Failure

	plan *plan.Plan
	// kept tables keep their rows; amended are those of them whose plan has changed. fresh ones
	// are made anew. gone are the old tables that are not kept.
	kept, gone []ledger.Table
	amended    []amendment
	fresh      []*plan.Table

	since     drivers.Position
	sinceTime time.Time
	writes    map[drivers.Name]string
}

type amendment struct {
	table ledger.Table
	to    *plan.Table
}

func (r *revision) read(ctx context.Context, tx ledger.Tx) (err error) {
	if r.head, err = tx.Head(ctx, drivers.Unlocked); err != nil {
		return err
	}
	if r.old, err = tx.Tables(ctx); err != nil {
		return err
	}
	if r.oldSteps, err = tx.Steps(ctx); err != nil {
		return err
	}
	if r.ours, err = tx.Ours(ctx); err != nil {
		return err
	}
	if r.failures, err = ledger.Failures.List(ctx, tx, "", 0); err != nil {
		return err
	}
	r.progress, err = tx.Progress(ctx)
	return err
}

// compare sorts the tables into those that keep their rows and those that do not.
func (r *revision) compare(p *plan.Plan) error {
	if err := r.checkNames(p); err != nil {
		return err
	}
	r.plan, r.kept, r.gone, r.amended, r.fresh = p, nil, nil, nil, nil
	old := map[drivers.Name]ledger.Table{}
	for _, table := range r.old {
		old[table.Plan.From.Name] = table
	}
	reload := map[drivers.Name]bool{}
	for _, table := range p.Tables {
		was, known := old[table.From.Name]
		if known && was.Plan.From.Storage != table.From.Storage {
			if err := r.checkChangedFile(was); err != nil {
				return err
			}
		}
		reload[table.From.Name] = !known || was.Stale != "" || !p.Present[table.To.Name] || r.Spec.Live() != (was.Since != "") ||
			was.Plan.RowsFingerprint() != table.RowsFingerprint()
	}
	spread(reload, p.Tables, r.Spec.Live())
	for _, table := range p.Tables {
		if reload[table.From.Name] {
			r.fresh = append(r.fresh, table)
			continue
		}
		was := old[table.From.Name]
		delete(old, table.From.Name)
		r.kept = append(r.kept, was)
		if was.Plan.Fingerprint() != table.Fingerprint() {
			r.amended = append(r.amended, amendment{table: was, to: table})
		}
	}
	for _, table := range r.old {
		if _, left := old[table.Plan.From.Name]; left {
			r.gone = append(r.gone, table)
		}
	}
	return nil
}

// checkChangedFile refuses to resume from a file that has changed, unless that was asked for:
// by a replay of its table, or by the refusal that parked one of its chunks.
func (r *revision) checkChangedFile(was ledger.Table) error {
	_, err := r.Source.Log()
	parked := slices.ContainsFunc(r.failures, func(f ledger.Failure) bool { return f.Table == was.Number })
	if err == nil || was.Stale != "" || parked {
		return nil
	}
	return &drivers.Refusal{
		Table: was.Name, Cause: "comes from a file that has changed since the migration was planned.",
		Remedy: fmt.Sprintf("Put the file back, or load the table again: penstock replay %s --table %s", r.ID, was.Name),
	}
}

// spread adds every table that needs a reloaded one. If the source is followed, it also adds those
// that a reloaded table's cascades reach, since the events that would have set them off are skipped.
// A table that the target already had is emptied row by row, which may set off the target's own cascades.
func spread(reload map[drivers.Name]bool, tables []*plan.Table, live bool) {
	reloaded := func(name drivers.Name) bool { return reload[name] }
	reaches := func(key drivers.ForeignKey) bool { return live && plan.Cascades(key) && reload[key.Parent] }
	adopted := map[drivers.Name]drivers.Name{}
	for _, table := range tables {
		if table.Adopted {
			adopted[table.To.Name] = table.From.Name
		}
	}
	emptied := func(key drivers.ForeignKey) bool {
		return (plan.Acts(key.OnDelete) || key.OnDelete == drivers.SetDefault) && reload[adopted[key.Parent]]
	}
	for grown := true; grown; {
		grown = false
		for _, table := range tables {
			if !reload[table.From.Name] && (slices.ContainsFunc(table.To.Needs, reloaded) ||
				slices.ContainsFunc(table.From.ForeignKeys, reaches) || slices.ContainsFunc(table.To.ForeignKeys, emptied)) {
				reload[table.From.Name], grown = true, true
			}
		}
	}
}

// apply carries the revision out. The ledger first learns which tables are about to lose their
// rows, and gets the new plan last, so a kill in between leads to the same revision again.
func (r *revision) apply(ctx context.Context) (Work, error) {
	reshaped := len(r.fresh)+len(r.gone)+len(r.amended) > 0 || plan.Hash(r.oldSteps) != plan.Hash(r.plan.Steps)
	var ranges [][]drivers.Range
	if reshaped {
		var err error
		if ranges, err = r.split(ctx); err != nil {
			return Work{}, r.unlessChanged(ctx, err)
		}
		if err := r.writer.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error { return r.announce(ctx, tx, head) }); err != nil {
			return Work{}, err
		}
		if err := r.reshape(ctx); err != nil {
			return Work{}, err
		}
	}
	fence, err := r.Fence(ctx, r.plan)
	if err != nil {
		return Work{}, err
	}
	var work Work
	err = r.writer.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if reshaped {
			if err := r.save(ctx, tx, head, ranges); err != nil {
				return err
			}
		}
		if err := tx.PutOverview(ctx, ledger.Overview{Notes: r.plan.NoteTexts(), Fence: fence}); err != nil {
			return err
		}
		if work, err = r.resume(ctx, tx, head); err != nil {
			return err
		}
		return r.writer.Leave(ctx, tx)
	})
	return work, err
}

func (r *revision) announce(ctx context.Context, tx ledger.Tx, head *ledger.Head) error {
	head.Built = false
	for _, table := range r.gone {
		if err := tx.MarkStale(ctx, head, "its plan changed", table.State); err != nil {
			return err
		}
	}
	ours := slices.Clone(r.ours)
	known := map[drivers.Name]int{}
	for at, owned := range ours {
		known[owned.Name] = at
	}
	for _, table := range r.fresh {
		if at, was := known[table.To.Name]; was {
			ours[at].Adopted = table.Adopted
		} else {
			ours = append(ours, plan.Owned{Name: table.To.Name, Adopted: table.Adopted})
		}
	}
	return tx.PutOurs(ctx, ours)
}
