package revise

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/reconcile"
	"github.com/penstock-db/penstock/activities/internal/reverse"
	"github.com/penstock-db/penstock/activities/internal/scan"
	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/internal/fault"
)

// Review is a new plan, held against the ledger. The plan's Refusals are all that stop it.
type Review struct {
	reconcile.Input
	Result reconcile.Result
	Held   []ledger.Held
	seed   seed
}

// Plan plans the migration as things stand now. asked says that an operator wants it. It writes nothing.
func Plan(ctx context.Context, m *migration.Migration, asked bool) (*Review, error) {
	// The way back takes its own look at the source, and misses a table or a column that has been dropped or is being
	// renamed since the first. So what it refuses stands only once the next plan refuses it too.
	const mostPlans = 5
	var last []drivers.Refusal
	for plans := 1; ; plans++ {
		r, err := planForward(ctx, m, asked)
		if err != nil || !m.Spec.Reverse || m.Back || r.Result.Stopped {
			return r, err
		}
		refusals, err := r.checkWayBack(ctx, m)
		stands := slices.ContainsFunc(refusals, func(refusal drivers.Refusal) bool { return slices.Contains(last, refusal) })
		if err != nil || !asked || len(refusals) == 0 || stands || plans == mostPlans {
			return r, err
		}
		last = refusals
	}
}

func planForward(ctx context.Context, m *migration.Migration, asked bool) (*Review, error) {
	r, err := planAny(ctx, m, asked)
	if err != nil {
		return nil, err
	}
	err = r.checkSource(ctx, m)
	if refusal := migration.Permanent(ctx, err); refusal != nil {
		r.Plan.Refusals, r.Result.Stopped, err = []drivers.Refusal{*refusal}, false, nil
	}
	if err == nil && len(r.Plan.Refusals) == 0 && len(m.Spec.Where) > 0 {
		r.Plan.Refusals, err = Scanner(m).Subset(ctx, r.Plan.Tables)
	}
	if err == nil && len(r.Plan.Refusals) == 0 && m.Spec.Seed != "" && !m.Back {
		err = r.planSeed(ctx, m)
	}
	return r, err
}

// checkWayBack does not stop the stream for a schema change that has no way back. That bars the cutover.
func (r *Review) checkWayBack(ctx context.Context, m *migration.Migration) ([]drivers.Refusal, error) {
	if err := fault.At(ctx, "plan.back"); err != nil {
		return nil, err
	}
	refusals, notes, err := reverse.Check(ctx, m, r.Plan)
	if r.Plan.Notes = append(r.Plan.Notes, notes...); r.Asked {
		r.Plan.Refusals = append(r.Plan.Refusals, refusals...)
		return refusals, err
	}
	for _, refusal := range refusals {
		r.Plan.Notes = append(r.Plan.Notes, drivers.Note{Differs: true, Text: "This bars the cutover: " + refusal.Error()})
	}
	return refusals, err
}

// planAny plans from the server that answers, whether or not it is the migration's source.
func planAny(ctx context.Context, m *migration.Migration, asked bool) (*Review, error) {
	stored, err := readStored(ctx, m)
	if err != nil {
		return nil, err
	}
	m.Named = stored.Head.Owner
	claims, err := ledger.ReadClaims(ctx, m.Target, m.Ledger.Key())
	if err != nil {
		return nil, err
	}
	if stored.Head.Phase == spec.PhaseAborted {
		claimed := claims.Owners(plan.Names(stored.Ours))
		stored.Ours = slices.DeleteFunc(plan.Created(stored.Ours), func(owned plan.Owned) bool { return claimed[owned.Name] != nil })
	}
	r := &Review{Input: reconcile.Input{ID: m.ID, Spec: m.Spec, Stored: stored, Files: m.Source.Capabilities().Files, Asked: asked, Now: time.Now(), Amend: m.Target.Amend}}
	request := plan.Request{Spec: m.Spec, Source: m.Source, Target: m.Target, Ours: stored.Ours, Asides: stored.Asides}
	if m.Spec.ReplaceRows {
		own, err := ledger.CutOver(ctx, m.Target)
		if err != nil {
			return nil, err
		}
		request.CutOver = func(tables []drivers.Name) []string { return slices.Concat(own, claims.CutOver(tables)) }
	}
	request.Objects, request.Accepted, request.Made = stored.Objects, stored.Accepted, stored.Made
	request.Mirror, request.Served = stored.Mirror, stored.Served()
	for _, table := range stored.Tables {
		if table.Stale == ledger.PartialChange {
			table.Plan = new(*table.Plan)
			table.Plan.Unstreamed = "it has no primary key, and " + ledger.PartialChange
		}
		request.Stored = append(request.Stored, table.Plan)
	}
	for {
		if r.Plan, err = plan.Build(ctx, request); err != nil {
			return nil, err
		}
		r.Result = reconcile.Reconcile(r.Input)
		refusals, notes := transform.Preflight(r.Plan.Tables)
		r.Plan.Refusals, r.Plan.Notes = slices.Concat(r.Result.Refusals, r.Plan.Refusals, refusals), append(r.Plan.Notes, notes...)
		held := reconcile.Shadows(r.Input)
		if held == nil && len(r.Plan.Refusals) == 0 {
			if r.Plan.Refusals, err = r.checkPaths(ctx, m); err != nil {
				return nil, err
			}
		}
		if held == nil {
			held = reconcile.Hold(r.Input, r.Plan.Refusals)
		}
		if len(held) == 0 || r.Result.Stopped {
			break
		}
		for _, table := range held {
			r.Held, request.Held = append(r.Held, table), append(request.Held, table.Table)
		}
	}
	if r.Result.Stopped {
		return r, nil
	}
	names := slices.Collect(maps.Keys(r.Plan.ByTarget()))
	if err := CheckRefresh(ctx, m, stored.Head, names); err != nil {
		return nil, err
	}
	running, err := claims.Running(ctx, m.Target, names)
	r.Plan.Refusals = slices.Concat(r.Plan.Refusals, reconcile.Taken(r.Plan, running), checkLimits(ctx, m, stored.Head), r.checkSeeded(m))
	return r, err
}

// StoppedError is the refusal of a schema change under --on-ddl stop.
type StoppedError struct{ error }

func (e StoppedError) Unwrap() error { return e.error }

// Refused returns all that stops the plan as one error, or nil. If that is a schema change, it
// records that the operator has been shown it, so that a replay can accept it.
func Refused(ctx context.Context, m *migration.Migration, r *Review) error {
	refused := r.Plan.Refused()
	if !r.Result.Stopped {
		return refused
	}
	return cmp.Or(m.Ledger.Change(ctx, func(_ ledger.Tx, head *ledger.Head) error {
		if head.Change.Digest != r.Plan.Digest {
			head.Change = ledger.SchemaChange{Digest: r.Plan.Digest}
		}
		return nil
	}), error(StoppedError{refused}))
}

// readStored reads what the ledger holds. A table that has passed to another migration is no longer ours.
func readStored(ctx context.Context, m *migration.Migration) (s reconcile.Stored, err error) {
	head, found, err := m.Ledger.Head(ctx)
	if err != nil {
		return s, err
	}
	if exists, err := m.Ledger.Exists(ctx); err != nil || !exists {
		return s, err
	}
	s.Head, s.Ours = head, head.Ours
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) (err error) {
		if s.Others, err = tx.Others(ctx); err != nil {
			return err
		}
		if s.Asides, s.Away, err = tx.AllAsides(ctx); err != nil {
			return err
		}
		if s.Made, err = tx.Made(ctx); err != nil {
			return err
		}
		if s.Withheld, err = tx.Withheld(ctx); err == nil && reopens(m, head) {
			return readFinished(ctx, m, tx, &s)
		}
		if err != nil || !found || head.Outcome != nil {
			return err
		}
		var about ledger.Overview
		for _, read := range []func(){
			func() { s.Tables, err = tx.Tables(ctx) },
			func() { s.Steps, err = tx.Steps(ctx) },
			func() { s.Ours, err = tx.Ours(ctx) },
			func() { s.Parked, err = ledger.Failures.List(ctx, tx, "", 0) },
			func() { s.Objects, s.Accepted, err = tx.PlannedObjects(ctx) },
			func() { about, err = tx.Overview(ctx) },
		} {
			if read(); err != nil {
				return err
			}
		}
		if s.Held = about.Held; m.Back {
			s.Mirror, err = tx.Mirror(ctx)
		}
		return err
	}, ledger.WantStored...)
	s.Ours = slices.DeleteFunc(s.Ours, func(owned plan.Owned) bool { _, passed := s.Others[owned.Name]; return passed })
	return s, err
}

// Scanner reads the migration's source for values that would stop it.
func Scanner(m *migration.Migration) scan.Scanner {
	return scan.Scanner{Spec: m.Spec, Source: m.Source, Reader: m.Reader, Target: m.Target, Secret: m.Secret}
}

// Fence describes the fence that a cutover would set. What the account lacks for it is no
// refusal of the migration, which may still cut over with --fence none.
func (r *Review) Fence(ctx context.Context, m *migration.Migration) (*spec.Fence, error) {
	if !m.Spec.Follow {
		return nil, nil
	}
	const remedy = "Without a fence, stop all writes yourself and cut over with --fence none."
	fence := m.Source.Capabilities().Fence
	if fence == nil {
		return &spec.Fence{Summary: drivers.NoFence(m.Source.Server()).Error()}, nil
	}
	described, refusals, err := fence.Describe(ctx, r.Plan.Scope(m.Owner(), m.Passable(r.Stored.Head)))
	for i := range refusals {
		described.Summary += "\n" + refusals[i].Error()
	}
	if len(refusals) > 0 {
		described.Summary += "\n" + remedy
	}
	return &spec.Fence{Summary: described.Summary, Lift: described.Lift}, err
}
