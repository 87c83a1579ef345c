// Package schema builds on the target what comes after the rows: keys, indexes, constraints, views and counters.
package schema

import (
	"context"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/objects"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Schema is the plan's DDL, with the tables that it belongs to.
type Schema struct {
	m *migration.Migration
	// Head is the ledger's as it was when the schema was read.
	Head   ledger.Head
	roll   ledger.Roll
	preset ledger.Preset
	steps  []drivers.Step
	ours   []plan.Owned
	asides []plan.Aside
	tables map[drivers.Name]ledger.Table
	// translated says that a translated trigger or event waits for the seal. Writes are paused then, so no other asks after them.
	translated bool
	// Tables are in the ledger's order.
	Tables []ledger.Table
}

// tightening marks the steps of Target.Tighten. Their rules concern one row each, so no order of changes can break them.
const tightening = "tightening"

// Read reads the plan from the ledger.
func Read(ctx context.Context, m *migration.Migration) (*Schema, error) {
	s := &Schema{m: m, tables: map[drivers.Name]ledger.Table{}}
	err := m.Ledger.Do(ctx, func(tx ledger.Tx) (err error) {
		if s.roll, err = tx.Roll(ctx); err != nil {
			return err
		}
		s.Head = s.roll.Head
		if s.preset, err = tx.Preset(ctx); err != nil {
			return err
		}
		if s.Tables, err = tx.SharedTables(ctx); err != nil {
			return err
		}
		if s.ours, err = tx.Ours(ctx); err != nil {
			return err
		}
		if s.asides, err = tx.Asides(ctx); err != nil {
			return err
		}
		s.steps, err = tx.SharedSteps(ctx)
		s.translated = slices.ContainsFunc(s.steps, func(step drivers.Step) bool { return step.Object.Kind != "" && step.Stage == drivers.StageFinish })
		s.steps = slices.DeleteFunc(s.steps, func(step drivers.Step) bool { return step.Object.Kind != "" }) // objects makes those
		s.steps = append(s.steps, plan.Restoring(s.ours)...)
		return err
	}, slices.Concat(ledger.WantRoll, []ledger.Want{ledger.WantPreset}, ledger.WantSchema)...)
	for _, table := range s.Tables {
		if s.tables[table.Plan.From.Name] = table; table.Amended && !table.Plan.Adopted {
			for _, step := range m.Target.Tighten(&table.Plan.To) {
				step.Table, step.Form = table.Plan.From.Name, tightening
				s.steps = append(s.steps, step)
			}
		}
	}
	s.markAway()
	s.refillViews()
	return s, err
}

// Index builds the keys and the plain indexes of the tables that lack them. No rule that rows
// read at different times could break is among them.
func Index(ctx context.Context, m *migration.Migration) error {
	phase := spec.PhaseIndexing
	if m.Spec.Live() {
		phase = spec.PhaseLoading
	}
	s, err := Take(ctx, m, phase)
	if err != nil {
		return err
	}
	for _, stage := range []drivers.Stage{drivers.StageKey, drivers.StageIndex} {
		if err := s.restore(ctx, stage, false); err != nil {
			return err
		}
	}
	lacking := func(step drivers.Step) bool { return !s.tables[step.Table].Indexed }
	if err := s.run(ctx, lacking, drivers.StageKey, drivers.StageIndex); err != nil {
		return err
	}
	return s.mark(ctx, false, func(state *ledger.State) { state.Indexed = true })
}

// Constrain builds the unique indexes, checks, foreign keys and views. The rows must be consistent.
func Constrain(ctx context.Context, m *migration.Migration) error {
	s, err := Take(ctx, m, spec.PhaseIndexing)
	if err != nil {
		return err
	}
	if err := s.restore(ctx, drivers.StageUnique, false); err != nil {
		return err
	}
	if err := s.run(ctx, s.lacks, drivers.StageUnique, drivers.StageReference); err != nil {
		return err
	}
	if err := s.proveRefreshed(ctx); err != nil {
		return err
	}
	if err := objects.Make(ctx, m, s.Head.Epoch); err != nil {
		return err
	}
	if err := s.run(ctx, s.lacks, drivers.StageView); err != nil {
		return err
	}
	// The proofs have come first, since they name a row that breaks a key.
	if err := s.restore(ctx, drivers.StageReference, false); err != nil {
		return err
	}
	unwatched, err := s.watch(ctx)
	if err != nil {
		return err
	}
	return s.mark(ctx, true, func(state *ledger.State) {
		if !state.Complete() {
			state.Constrained, state.Amended, state.Unbuilt, state.Built = true, false, nil, time.Now()
		}
		state.Watched, state.Unwatched = m.Spec.Follow, state.Unwatched || unwatched[state.Number]
	})
}

// lacks reports whether Constrain has to look at a step.
func (s *Schema) lacks(step drivers.Step) bool {
	parent, refers := s.tables[step.Parent]
	return !s.late(step) && (!s.tables[step.Table].Complete() || refers && !parent.Complete() || step.Stage == drivers.StageView || step.Proves())
}

// Constraining returns the source's names of the tables that must hold still while Constrain runs.
func (s *Schema) Constraining() map[drivers.Name]bool {
	names := map[drivers.Name]bool{}
	for _, step := range s.steps {
		if (step.Stage == drivers.StageUnique || step.Stage == drivers.StageReference) && s.lacks(step) {
			names[step.Table], names[step.Parent] = true, true
		}
	}
	for _, table := range s.Tables {
		if to := table.Plan.To.Name; slices.ContainsFunc(s.asides, func(a plan.Aside) bool { return a.Until < drivers.StageFinish && (a.Table == to || a.Parent == to) }) {
			names[table.Plan.From.Name] = true
		}
	}
	return names
}

// watch has the target of a cutover notice other writers, and returns the numbers of the tables where it cannot.
func (s *Schema) watch(ctx context.Context) (map[int]bool, error) {
	numbers := map[drivers.Name]int{}
	for _, table := range s.Tables {
		numbers[table.Plan.To.Name] = table.Number
	}
	if !s.m.Spec.Follow || !slices.ContainsFunc(s.Tables, func(t ledger.Table) bool { return !t.Watched }) {
		return nil, nil
	}
	writer, err := s.Enlist(ctx, "watch")
	if err != nil {
		return nil, err
	}
	defer writer.Release()
	names, err := writer.Watch(ctx, s.m.Ledger.Key(), numbers)
	unwatched := map[int]bool{}
	for _, name := range names {
		unwatched[numbers[name]] = true
	}
	return unwatched, err
}

// ConstrainLate builds the rules that had to wait until the source was at rest, and proves those that it lacks.
func (s *Schema) ConstrainLate(ctx context.Context) error {
	if s.Head.Attempt.Number > 1 {
		// An earlier attempt may have built a foreign key to a filtered parent, and nothing has guarded it since.
		for _, step := range s.steps {
			if s.toFiltered(step) && step.Violation != "" && !step.Proves() {
				s.steps = append(s.steps, drivers.Step{Stage: step.Stage, Table: step.Table, Parent: step.Parent, Label: step.Label, Violation: step.Violation})
			}
		}
	}
	if err := s.restore(ctx, drivers.StageUnique, true); err != nil {
		return err
	}
	return s.run(ctx, func(step drivers.Step) bool { return s.late(step) || step.Unguarded }, drivers.StageUnique, drivers.StageReference)
}

// late reports whether a step is a rule over rows that the stream does not keep consistent.
func (s *Schema) late(step drivers.Step) bool {
	if !s.m.Spec.Live() || step.Form == tightening || step.Stage != drivers.StageUnique && step.Stage != drivers.StageReference {
		return false
	}
	return s.Head.Unordered || s.toFiltered(step) || slices.ContainsFunc([]drivers.Name{step.Table, step.Parent}, func(name drivers.Name) bool {
		table, planned := s.tables[name]
		return planned && table.Plan.Unstreamed != ""
	})
}

// toFiltered reports whether a step is a foreign key whose parent may leave a subset before its children do, or without them.
func (s *Schema) toFiltered(step drivers.Step) bool {
	parent, planned := s.tables[step.Parent]
	return planned && parent.Plan.Where != ""
}

// Take is Read, after it has ended every other writer and entered a phase.
func Take(ctx context.Context, m *migration.Migration, phase spec.Phase) (*Schema, error) {
	head, err := m.TakeOver(ctx, phase)
	if err != nil {
		return nil, err
	}
	s, err := Read(ctx, m)
	s.Head = head
	return s, err
}

// mark saves what has been made of each table. built says that it is all but the last steps.
func (s *Schema) mark(ctx context.Context, built bool, set func(*ledger.State)) error {
	return s.m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Epoch != s.Head.Epoch {
			return ledger.ErrSuperseded
		}
		if head.Built = head.Built || built; built && plan.Restoring(s.ours) != nil {
			for i := range s.ours {
				s.ours[i].Restore = nil
			}
			if err := tx.PutOurs(ctx, s.ours); err != nil {
				return err
			}
		}
		return tx.ChangeStates(ctx, func(state *ledger.State) bool {
			was := *state
			set(state)
			return state.Indexed != was.Indexed || state.Complete() != was.Complete() || state.Watched != was.Watched
		})
	}, ledger.WantStates)
}

// Enlist records a writer beside the applier, in the epoch in which the schema was read.
func (s *Schema) Enlist(ctx context.Context, role string) (*ledger.Writer, error) {
	return s.m.Ledger.EnlistFrom(ctx, s.roll, role, s.Head.Epoch, nil)
}

// Prove holds the rows, as they are now, to the constraints of the target's own tables. It may run
// beside the applier, and leaves to ConstrainLate what the stream does not keep consistent.
func (s *Schema) Prove(ctx context.Context) error {
	return s.run(ctx, func(step drivers.Step) bool { return step.Proves() && !s.late(step) }, drivers.StageReference)
}

// Finish makes what had to wait for the seal.
func (s *Schema) Finish(ctx context.Context) error {
	if err := s.recheck(ctx); err != nil {
		return err
	}
	if err := s.restoreRest(ctx); err != nil {
		return err
	}
	if s.translated {
		if err := objects.Finish(ctx, s.m, s.Head.Epoch); err != nil {
			return err
		}
	}
	return s.run(ctx, func(drivers.Step) bool { return true }, drivers.StageFinish)
}
