package reverse

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Back opens the way back of a forward leg that has turned, and returns its head. The first call gives it its ledger.
// Both ledgers get what the spec now says.
func Back(ctx context.Context, m *migration.Migration, last ledger.Head) (*migration.Migration, ledger.Head, error) {
	back, err := m.Opposite(ctx, last.Next.Databases)
	if err != nil {
		return nil, last, err
	}
	back.Spec, back.Named = backSpec(m.Spec, back.Source.Server()), last.Next.Owner
	var mirror *plan.Mirror
	err = m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) (err error) {
		if head.Leg != last.Leg || !head.Turned() {
			return ledger.ErrSuperseded
		}
		head.Next.Window, head.Next.LogLimit, head.Blocked = m.Spec.Window(), m.Spec.ReverseLogLimit(), ""
		if mirror, err = tx.Mirror(ctx); err != nil {
			return err
		}
		return cmp.Or(noteOrphans(ctx, tx, mirror), tx.PutSpec(ctx, m.Spec))
	})
	if err != nil {
		return nil, last, err
	}
	mirror.ExcludeTable, mirror.ExcludeColumn = m.Spec.ExcludeTable, m.Spec.ExcludeColumn
	head, _, err := back.Ledger.Head(ctx)
	if err == nil && head.Leg <= last.Leg {
		head, err = begin(ctx, m, back, last, mirror)
	}
	if err == nil {
		err = back.Ledger.Do(ctx, func(tx ledger.Tx) error { return tx.PutMirror(ctx, mirror) })
	}
	return back, head, err
}

// noteOrphans tells the mirror of each foreign key that the forward leg could make only for new rows. The last are found after its seal.
func noteOrphans(ctx context.Context, tx ledger.Tx, mirror *plan.Mirror) error {
	tx.Expect(ledger.WantSchema...)
	tables, err := tx.SharedTables(ctx)
	if err != nil {
		return err
	}
	steps, err := tx.SharedSteps(ctx)
	notes, orphaned := map[drivers.Name][]string{}, map[drivers.Name][]drivers.Name{}
	for _, table := range tables {
		notes[table.Plan.From.Name] = table.Fallbacks
	}
	for _, step := range steps {
		if step.Parent.Name != "" && step.Fallback != nil && slices.Contains(notes[step.Table], step.Fallback.Note) {
			orphaned[step.Table] = append(orphaned[step.Table], step.Parent)
		}
	}
	for i, table := range mirror.Tables {
		mirror.Tables[i].Orphaned = orphaned[table.To]
	}
	return err
}

// begin takes the source's tables as they are: the seal has shown them equal to the target's at its position.
// What the plan refuses is left to the leg's own first plan.
func begin(ctx context.Context, m, back *migration.Migration, last ledger.Head, mirror *plan.Mirror) (ledger.Head, error) {
	if err := m.Recognize(ctx, last); err != nil {
		return last, err
	}
	request := requestFor(back, mirror)
	p, err := plan.Build(ctx, request)
	if err != nil {
		return last, err
	}
	copied, report, err := sealedAs(ctx, m, last)
	var verified spec.VerifyReport
	if err == nil {
		verified, err = mirroredReport(ctx, m, p.Tables, copied)
	}
	if err == nil {
		err = back.Ledger.Start(ctx, last.Next.Source)
	}
	if err == nil {
		err = migration.At(ctx, "reverse.begin")
	}
	if err != nil {
		return last, err
	}
	return back.Ledger.TakeOver(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Leg > last.Leg {
			return ledger.ErrSuperseded
		}
		if now, _, err := m.Ledger.Head(ctx); err != nil || now.Outcome != nil {
			return cmp.Or(err, ledger.ErrSuperseded)
		}
		head.Follow(last, report, m.Spec.SourceDatabase)
		head.Built, head.Dirty, head.Digest = true, false, p.Digest
		var tables []ledger.Table
		for _, table := range p.Tables {
			if mirrored := mirror.Table(table.From.Name); mirrored != nil && p.Present[table.To.Name] {
				head.Serial++
				tables = append(tables, ledger.Table{Plan: table, State: equalState(table, mirrored, *head, copied[table.To.Name].Rows)})
			}
		}
		return cmp.Or(tx.Reduce(ctx), tx.StartAt(ctx, last.Next.Position, last.Attempt.FencedAt), tx.PutSpec(ctx, back.Spec), tx.PutMirror(ctx, mirror),
			tx.PutTables(ctx, tables), tx.PutSteps(ctx, p.Steps), tx.PutOurs(ctx, request.Ours), tx.PutReport(ctx, ledger.OfLoad, verified),
			tx.Own(ctx, plan.Names(request.Ours), func(map[drivers.Name]ledger.Owner) error { return nil }))
	})
}

// mirroredReport is the forward load's report under the names of the way back, to which a table that joins later adds its own.
func mirroredReport(ctx context.Context, m *migration.Migration, back []*plan.Table, copied map[drivers.Name]ledger.Table) (spec.VerifyReport, error) {
	report, err := ledger.Read(ctx, m.Ledger, func(tx ledger.Tx, ctx context.Context) (*spec.VerifyReport, error) {
		return tx.Report(ctx, ledger.OfLoad)
	})
	if report == nil {
		return spec.VerifyReport{}, err
	}
	names := map[string]string{}
	for _, table := range back {
		names[copied[table.To.Name].Name] = table.Name()
	}
	for i, table := range report.Tables {
		report.Tables[i].Name = names[table.Name]
	}
	return *report, nil
}

// equalState is that of a table which needs no load. One that has gained a column since the gate is compared and repaired.
func equalState(table *plan.Table, was *plan.Mirrored, head ledger.Head, rows int64) ledger.State {
	whole, _ := table.From.Whole()
	grown := table.Missing != nil || slices.ContainsFunc(whole.Columns, func(c drivers.Column) bool { _, known := was.Columns[c.Name]; return !known })
	return ledger.State{
		Number: head.Serial, Generation: head.Serial, Name: table.Name(), Since: head.Lineage, Estimate: rows, Rows: rows, Chunks: 1, ChunksDone: 1,
		Indexed: true, CaughtUp: true, Constrained: true, Verified: true, Built: time.Now(),
		Watched: head.Shut != nil, NeedsRepair: grown && table.Unstreamed == "",
	}
}

// sealedAs returns the tables of a sealed leg, by their names on its source, and the report of its cutover.
func sealedAs(ctx context.Context, m *migration.Migration, head ledger.Head) (tables map[drivers.Name]ledger.Table, report *spec.CutoverReport, err error) {
	tables = map[drivers.Name]ledger.Table{}
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) error {
		all, err := tx.Tables(ctx)
		for _, table := range all {
			tables[table.Plan.From.Name] = table
		}
		if err == nil {
			report, err = tx.CutoverReport(ctx, head)
		}
		return err
	})
	return tables, report, err
}

// Resume has the forward leg go on from the seal of a rollback. Its tables keep their rows, which the way back has kept equal.
func Resume(ctx context.Context, m, back *migration.Migration, last ledger.Head) error {
	head, _, err := m.Ledger.Head(ctx)
	if err != nil || head.Leg > last.Leg {
		return err
	}
	returned, report, err := sealedAs(ctx, back, last)
	if err == nil {
		err = guard(ctx, m, head.Next.Owner, head.Next.Databases, nil)
	}
	if err == nil {
		err = migration.At(ctx, "reverse.resume")
	}
	if err != nil {
		return err
	}
	_, err = m.Ledger.TakeOver(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Leg > last.Leg {
			return ledger.ErrSuperseded
		}
		head.Follow(last, report, head.Next.Databases)
		ours, err := tx.Ours(ctx)
		for name := range returned {
			// The application has made it while it used the target. It is loaded as any table of the target's own.
			if !slices.ContainsFunc(ours, func(o plan.Owned) bool {
				return o.Name.Name == name.Name && (name.Schema == "" || o.Name.Schema == name.Schema)
			}) {
				ours = append(ours, plan.Owned{Name: name, Adopted: true})
			}
		}
		return cmp.Or(err, tx.PutOurs(ctx, ours), tx.StartAt(ctx, last.Next.Position, last.Attempt.FencedAt), tx.ChangeStates(ctx, func(state *ledger.State) bool {
			state.Since, state.Ahead, state.Foreign, state.Watched = last.Next.Position, false, false, head.Shut != nil
			return true
		}))
	})
	if errors.Is(err, ledger.ErrSuperseded) {
		return nil // another step has done it
	}
	return err
}

// Reguard brings the guards up to date with the plan of the way back.
func Reguard(ctx context.Context, m, back *migration.Migration, next ledger.Next) error {
	tables, err := ledger.Read(ctx, back.Ledger, ledger.Tx.Tables)
	if err != nil {
		return err
	}
	return guard(ctx, m, next.Owner, next.Databases, plans(tables))
}
