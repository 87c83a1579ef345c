// Package reverse keeps the way back: it checks what that needs, readies it at a cutover's gate, begins each leg where the
// last was sealed, and removes it all. The legs themselves are run by the same steps as any migration.
package reverse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Check holds a plan to all that its way back needs on both servers, before the target has its tables. It writes nothing.
func Check(ctx context.Context, m *migration.Migration, p *plan.Plan) ([]drivers.Refusal, []drivers.Note, error) {
	if refusals := plan.Irreversible(p.Tables); refusals != nil {
		return refusals, nil, nil
	}
	unbuilt := map[drivers.Name]bool{}
	for _, table := range p.Tables {
		unbuilt[table.To.Name] = !table.Adopted
	}
	for _, a := range p.Asides {
		unbuilt[a.Table] = unbuilt[a.Table] || !a.Present
	}
	way, err := survey(ctx, m, p.Tables, unbuilt, func(ctx context.Context, _ drivers.Source) ([]drivers.Table, error) {
		return p.Foreseen(ctx, m.Target)
	})
	if refusal := migration.Permanent(ctx, err); refusal != nil {
		return []drivers.Refusal{*refusal}, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	return way.plan.Refusals, way.notes(m), nil
}

// way is the way back, planned.
type way struct {
	leg    *migration.Migration
	mirror *plan.Mirror
	plan   *plan.Plan
	// has lists the target's tables.
	has []drivers.Table
}

// listed is a source whose catalog has been read already, or is only foreseen.
type listed struct {
	drivers.Source
	catalog drivers.Catalog
	unbuilt map[drivers.Name]bool
}

func (l listed) Capabilities() drivers.Capabilities {
	has := l.Source.Capabilities()
	if has.Log != nil {
		has.Log = laterLog{has.Log, l.unbuilt}
	}
	return has
}

// laterLog leaves to the gate the tables that may lack their keys for now.
type laterLog struct {
	drivers.Log
	unbuilt map[drivers.Name]bool
}

func (l laterLog) Check(ctx context.Context, tables []*drivers.Table) ([]drivers.Refusal, []drivers.Note, error) {
	return l.Log.Check(ctx, slices.DeleteFunc(slices.Clone(tables), func(table *drivers.Table) bool { return l.unbuilt[table.Name] }))
}

func (l listed) Catalog(context.Context) (drivers.Catalog, error) { return l.catalog, nil }

// survey plans the way back for the forward tables. list returns the target's.
func survey(ctx context.Context, m *migration.Migration, forward []*plan.Table, unbuilt map[drivers.Name]bool,
	list func(context.Context, drivers.Source) ([]drivers.Table, error),
) (w way, err error) {
	if m.Source.Capabilities().Fence == nil {
		return w, noFence(m.Source.Server())
	}
	if w.leg, err = m.Opposite(ctx, databasesOf(m, forward)); err != nil {
		return w, backwards(err)
	}
	if w.leg.Spec = backSpec(m.Spec, w.leg.Source.Server()); w.leg.Source.Capabilities().Fence == nil {
		return w, noFence(w.leg.Source.Server())
	}
	if w.has, err = list(ctx, w.leg.Source); err != nil {
		return w, err
	}
	w.mirror = new(plan.Invert(forward, w.has))
	request := requestFor(w.leg, w.mirror)
	request.Source = listed{w.leg.Source, drivers.Catalog{Tables: w.has}, unbuilt}
	if w.plan, err = plan.Build(ctx, request); err != nil {
		return w, backwards(err)
	}
	unfit, _ := transform.Preflight(w.plan.Tables)
	denied, err := w.checkAccounts(ctx, m)
	w.plan.Refusals = slices.Concat(w.plan.Refusals, unfit, denied)
	for i := range w.plan.Refusals {
		w.plan.Refusals[i] = *drivers.AsRefusal(backwards(&w.plan.Refusals[i]))
	}
	if m.Spec.ReverseLogHeld != "" && w.leg.Source.Capabilities().Slot == nil {
		w.plan.Refusals = append(w.plan.Refusals, drivers.Refusal{
			Cause: "--reverse-log-held bounds a PostgreSQL replication slot, and this target keeps no log for penstock's sake.", Remedy: "Leave it out.",
		})
	}
	return w, err
}

// checkAccounts refuses what keeps the source from taking rows and a ledger, or the target from being fenced.
func (w way) checkAccounts(ctx context.Context, m *migration.Migration) ([]drivers.Refusal, error) {
	shape, err := w.leg.Target.Shape(ctx, drivers.ShapeRequest{Source: w.leg.Source.Server(), DataOnly: true, NoGrants: true, Follow: true})
	if err != nil {
		return nil, err
	}
	_, unfenced, err := w.leg.Source.Capabilities().Fence.Describe(ctx, w.plan.Scope(m.Owner(), true))
	return append(slices.DeleteFunc(shape.Refusals, func(r drivers.Refusal) bool { return r.Creation }), unfenced...), err
}

func noFence(server drivers.Server) error {
	return &drivers.Refusal{
		Cause:  "A way back needs a fence on each side that lets penstock's own writes through, and " + server.Driver + " gives a client none.",
		Remedy: "Leave out --reverse.",
	}
}

// backwards says of a refusal that its words are those of the way back.
func backwards(err error) error {
	refusal := drivers.AsRefusal(err)
	if refusal == nil || drivers.IsTransient(err) {
		return err
	}
	return &drivers.Refusal{Cause: spec.Backwards + "\n" + refusal.Subject() + refusal.Cause, Remedy: refusal.Remedy, Detail: refusal.Detail}
}

// databasesOf lists the databases of the target that hold the tables, if its address does not tell.
func databasesOf(m *migration.Migration, forward []*plan.Table) (names []string) {
	for _, table := range forward {
		if name := table.To.Name.Schema; name != "" && m.Target.Server().Instance != "" {
			names = append(names, name)
		}
	}
	return drivers.NewDatabases(names...).List()
}

// backSpec is the spec of the way back. The limits on the source's load are not the target's, and the Mirror stands for all that chooses and names.
func backSpec(s spec.Spec, source drivers.Server) spec.Spec {
	return spec.Spec{
		Source: s.Target, Target: s.Source, SourceDriver: s.TargetDriver, TargetDriver: s.SourceDriver, SourceDatabase: source.Databases.List(),
		Follow: true, Reverse: true, DataOnly: true, Verify: s.Verify, OnDDL: s.OnDDL, ReverseGuards: s.ReverseGuards,
		BulkParallelism: s.BulkParallelism, ChunkRows: s.ChunkRows, RowsPerSecond: s.RowsPerSecond,
	}
}

func requestFor(leg *migration.Migration, mirror *plan.Mirror) plan.Request {
	request := plan.Request{Spec: leg.Spec, Source: leg.Source, Target: leg.Target, Mirror: mirror, Served: true}
	for _, table := range mirror.Tables {
		request.Ours = append(request.Ours, plan.Owned{Name: table.To, Adopted: table.To != drivers.LargeObjects})
	}
	return request
}

// notes say what is guarded, and what would not return.
func (w way) notes(m *migration.Migration) (notes []drivers.Note) {
	note := func(differs bool, group, subject, format string) {
		notes = append(notes, drivers.Note{Differs: differs, Group: group, Subject: subject, Text: fmt.Sprintf(format, subject)})
	}
	for _, table := range w.plan.Tables {
		name := table.Name() + "."
		guards, open := guardsOf(m.Target, table, m.Spec)
		for _, guard := range guards {
			note(false, "Guarded until penstock complete", name+guard.Column.Name+" ("+guard.Says+")", "Until penstock complete, a guard limits %s.")
		}
		for _, column := range open {
			note(true, "Not fully guarded, so a value that the source cannot hold would block the way back", name+column,
				"%s is not fully guarded, so a value that the source cannot hold would block the way back.")
		}
		for _, omission := range table.From.Omitted {
			note(true, "Columns of the target whose values do not return", name+omission.Column.Name, "What the target has in %s does not return to the source.")
		}
		for _, column := range table.Spare {
			note(true, "Not migrated, so a row that returns with a new key gets the default", table.To.Name.String()+"."+column.Name,
				"%s is not migrated, so a row that returns with a new key gets its default.")
		}
		if policies := cmp.Or(table.ZeroDate, table.TextNUL); policies != "" {
			note(true, "A row that changes on the target returns without its zero dates or NUL characters", table.Name(),
				"A row of %s that changes on the target returns as the target has it, without its zero dates or NUL characters.")
		}
	}
	for _, step := range w.plan.Steps {
		if step.Unguarded && step.Parent.Name != "" {
			note(true, "Not kept by the target, so a row that breaks it would bar the rollback", step.Label,
				"The target does not keep the source's %s, so a row that breaks it would bar the rollback.")
		}
	}
	for _, table := range w.mirror.LeftOut {
		note(true, "Tables of the target whose rows do not return", table.String(), "The rows of the target's %s do not return to the source.")
	}
	for _, own := range w.plan.Notes {
		note(false, "", own.Text, "On the way back: %s")
	}
	return notes
}
