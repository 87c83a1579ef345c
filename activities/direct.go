package activities

import (
	"context"

	"github.com/penstock-db/penstock/activities/internal/lifecycle"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/revise"
	"github.com/penstock-db/penstock/activities/spec"
)

// What commands do without Temporal. Each takes a job from NewJob.

// Plan says what the migration would do, and all that stops it. With scan it also reads every row. It writes nothing.
func (a *Activities) Plan(ctx context.Context, job Job, scan bool) (spec.Plan, error) {
	m, err := a.open(ctx, job)
	if err != nil {
		return spec.Plan{}, err
	}
	return again(func() (spec.Plan, error) { return lifecycle.Describe(ctx, m, scan) })
}

// Status reads the migration's state from its ledger, with every table, and keys and values where
// they explain a refusal. It reports whether there is a ledger.
func (a *Activities) Status(ctx context.Context, job Job) (spec.Status, bool, error) {
	return a.status(ctx, job, true)
}

// Admit refuses a spec that a run would refuse at once, or that asks more of a sealed migration than it has done.
func (a *Activities) Admit(ctx context.Context, job Job) error {
	m, err := a.open(ctx, job)
	if err != nil {
		return err
	}
	draft, err := again(func() (*revise.Draft, error) { return lifecycle.Admit(ctx, m) })
	a.admitted.Store(draft)
	return err
}

// Replay records an operator's replay in the ledger of a migration that nothing runs.
func (a *Activities) Replay(ctx context.Context, job Job, request spec.Replay) error {
	job, l, err := a.current(ctx, job)
	if err != nil || l == nil && request == (spec.Replay{}) {
		return err
	}
	if request.Resync {
		return a.resync(ctx, job, request.Force)
	}
	_, err = stepWith(a.open, lifecycle.Replay)(ctx, job, request)
	return err
}

// Abort ends a migration that is not sealed, and leaves the source as it was found.
func (a *Activities) Abort(ctx context.Context, job Job) error {
	_, err := step(toEnd(a.openBegun, true), lifecycle.AbortAndClean)(ctx, job, None{})
	return err
}

// Release removes what the source keeps under the owner's name. It needs no target.
func (a *Activities) Release(ctx context.Context, job Job, owner string) error {
	if owner == "" {
		return nil
	}
	job.Source.Server = "" // a promoted standby has a copy of the slot
	source, err := a.source(ctx, job)
	if err != nil {
		return err
	}
	return lifecycle.Release(ctx, source, owner)
}

// Cleanup removes what an ended migration has left on the source and in the ledger.
// With unfence it also lifts the fence of one that is sealed. It gives up a way back that is open.
func (a *Activities) Cleanup(ctx context.Context, job Job, unfence bool) error {
	_, err := stepWith(toEnd(a.openBegun, false), lifecycle.FinishAndClean)(ctx, job, unfence)
	return err
}

// CheckUnwritten refuses if the target of a cutover has been written to since the seal.
func (a *Activities) CheckUnwritten(ctx context.Context, job Job) error {
	job, err := a.asBegun(ctx, job)
	if err == nil {
		_, err = step(a.openAll, lifecycle.CheckUnwritten)(ctx, job, None{})
	}
	return err
}

// Complete gives up the way back of a migration that nothing runs, and cleans up.
func (a *Activities) Complete(ctx context.Context, job Job) error {
	job, err := a.asBegun(ctx, job)
	if err == nil {
		err = a.complete(ctx, job, spec.ClosedByOperator)
	}
	if err != nil {
		return err
	}
	return a.Cleanup(ctx, job, false)
}

// Reach connects to both ends of a verification.
func (a *Activities) Reach(ctx context.Context, job Job) error {
	_, err := a.openAll(ctx, job)
	return err
}

// NeedsKey reports whether the spec has a redaction rule that needs Config.Secret.
func NeedsKey(s spec.Spec) bool { return migration.NeedsKey(s.Redact) }
