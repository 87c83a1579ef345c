// Package revise makes a new plan, and carries out on the ledger and the target what reconcile decides.
package revise

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/reconcile"
	"github.com/penstock-db/penstock/activities/internal/throttle"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/internal/fault"
)

// Work is what a migration has left to do.
type Work struct {
	// Planned goes into the Job of every later step.
	Planned int64 `json:"planned"`
	// Phase is the one in which the plan has left the ledger.
	Phase   spec.Phase `json:"phase,omitempty"`
	Copy    bool       `json:"copy,omitempty"`
	Index   bool       `json:"index,omitempty"`
	CatchUp bool       `json:"catch_up,omitempty"`
	Build   bool       `json:"build,omitempty"`
	Verify  bool       `json:"verify,omitempty"`
	// Refresh says that the verification writes what differs, and so comes before the Build.
	Refresh bool `json:"refresh,omitempty"`
	// Beside says that some tables can follow while the others are loaded and built.
	Beside bool `json:"beside,omitempty"`
	// Holds says that a table is held back.
	Holds bool `json:"holds,omitempty"`
}

// Prepare plans the migration and makes the ledger and the target's tables agree with the plan.
// It serves the first run, a rerun, a replay and a schema change alike. asked says that an operator wants it.
// admitted may be given if the migration has no ledger yet.
func Prepare(ctx context.Context, m *migration.Migration, run ledger.Run, asked bool, admitted *Draft) (Work, error) {
	r := revision{m: m, run: run}
	if asked && admitted.serves(m) {
		r.review, r.stamp = admitted.Review, admitted.stamp
	} else if err := r.replan(ctx, asked); err != nil {
		return Work{}, err
	}
	// The way back has its ledger from the seal, and one that was given up must not get another.
	if !m.Back {
		if err := m.Ledger.Start(ctx, r.review.Plan.Source.Identity); err != nil {
			return Work{}, err
		}
	}
	head, err := m.Ledger.TakeOver(ctx, func(tx ledger.Tx, head *ledger.Head) error { return r.begin(ctx, tx, head) })
	if err != nil {
		return Work{}, err
	}
	if r.writer, err = m.Ledger.EnlistFrom(ctx, ledger.Roll{Head: head}, "prepare", head.Epoch, nil); err != nil {
		return Work{}, err
	}
	defer r.writer.Release()
	if err := r.reread(ctx); err != nil {
		return Work{}, err
	}
	if err := r.move(ctx); err != nil {
		return Work{}, err
	}
	if err := r.checkSlot(ctx); err != nil {
		return Work{}, err
	}
	if m.Spec.Live() && len(r.fresh())+len(r.gone())+len(r.mended()) > 0 {
		if err := r.takePosition(ctx); err != nil {
			return Work{}, err
		}
	}
	if !m.Spec.Live() && len(r.fresh()) > 0 {
		if r.writes, err = m.Writes(ctx, r.review.Plan.Tables); err != nil {
			return Work{}, err
		}
	}
	return r.apply(ctx)
}

func (r *revision) replan(ctx context.Context, asked bool) error {
	draft, err := NewDraft(ctx, r.m, asked)
	if err != nil {
		return err
	}
	r.review, r.stamp = draft.Review, draft.stamp
	return Refused(ctx, r.m, r.review)
}

// reread decides again, now that the writers who were at work during the review are gone.
func (r *revision) reread(ctx context.Context) (err error) {
	if r.progress, err = ledger.Read(ctx, r.m.Ledger, ledger.Tx.Progress); err != nil {
		return err
	}
	if r.review.Stored, err = readStored(ctx, r.m); err != nil {
		return err
	}
	r.review.Result = reconcile.Reconcile(r.review.Input)
	r.review.Plan.Refusals = r.review.Result.Refusals
	return Refused(ctx, r.m, r.review)
}

// begin claims the head for a new plan.
func (r *revision) begin(ctx context.Context, tx ledger.Tx, head *ledger.Head) error {
	m, p := r.m, r.review.Plan
	if seen := r.review.Stored.Head; reopens(m, *head) && seen.Sealed && seen.Refreshes == head.Refreshes+1 {
		if err := tx.Reopen(ctx, head, r.review.Stored.Ours); err != nil {
			return err
		}
	}
	if head.Sealed || head.Attempt.Fenced {
		return ledger.ErrSuperseded
	}
	if head.Phase == spec.PhaseAborted {
		if head.Outcome == nil {
			return ledger.ErrSuperseded // its clean-up has yet to run
		}
		reviewed := plan.Names(r.review.Stored.Ours)
		ours := slices.DeleteFunc(plan.Created(head.Ours), func(owned plan.Owned) bool { return !slices.Contains(reviewed, owned.Name) })
		if err := tx.PutOurs(ctx, ours); err != nil {
			return err
		}
		*head = ledger.Head{
			Format: ledger.Format, Source: p.Source.Identity, Started: time.Now().UTC(), Epoch: head.Epoch,
			Attempt: ledger.Attempt{Number: head.Attempt.Number}, Holder: head.Holder, Former: head.Former,
		}
	}
	if err := cmp.Or(head.Hold(r.run), m.CheckKey(*head, m.Spec.Redact)); err != nil {
		return err
	}
	if migration.NeedsKey(m.Spec.Redact) {
		head.Secret = m.KeyDigest()
	}
	if m.Spec.Live() {
		head.Owner = m.Owner()
	}
	head.Databases, head.Target = p.Source.Databases.List(), p.Target.Identity
	if m.CheckSource(*head) == nil {
		head.Source = p.Source.Identity
	}
	if head.Resync != p.Source.Exact() {
		head.Resync = "" // it must not lie in wait for a later failover
	}
	head.Spec, head.Files, head.Depth = SpecPrint(m.Spec), FilesPrint(m.Source, p), m.Spec.Depth()
	head.Planned, head.Phase, head.RowsPerSecond = head.Epoch, spec.PhasePlanning, m.Spec.RowsPerSecond
	head.Throttles, head.LogLimit = throttle.Print(m.Spec), m.Spec.LogLimit()
	head.Paused, head.Blocked, head.Unverified, head.Attempt.Open = false, "", false, false
	return cmp.Or(tx.PutSpec(ctx, m.Spec), tx.KeepTLS(ctx, p.Source.Links, p.Target.Links))
}

// takePosition has the source keep its changes, and takes the position after which the new tables
// are read. The plan must describe the tables as they are after that position, so it is made
// again until the catalog holds still across it.
func (r *revision) takePosition(ctx context.Context) (err error) {
	for log := r.m.Log(); ; {
		if err := log.Retain(ctx, r.m.Owner(), r.review.Plan.Streamed(), r.progress.Position == ""); err != nil {
			return r.unlessChanged(ctx, err)
		}
		r.sinceTime = time.Now()
		if r.since, err = log.Mark(ctx, r.m.Owner()); err != nil {
			return err
		}
		_, err = r.m.CheckSchemaSince(ctx, ledger.Head{Digest: r.review.Plan.Digest}, r.stamp)
		if _, changed := errors.AsType[*migration.StaleError](err); err == nil {
			return fault.At(ctx, "start.position")
		} else if !changed {
			return err
		}
		if err := r.replan(ctx, r.review.Asked); err != nil {
			return err
		}
	}
}

// unlessChanged blames a refusal on a schema change, if there has been one since the plan was made.
func (r *revision) unlessChanged(ctx context.Context, err error) error {
	if migration.Permanent(ctx, err) == nil {
		return err
	}
	return cmp.Or(r.m.CheckSchema(ctx, ledger.Head{Digest: r.review.Plan.Digest}), err)
}
