// Package lifecycle starts, steers and ends a migration: all that happens to it as a whole.
package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/cutover"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/load"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/reverse"
	"github.com/penstock-db/penstock/activities/internal/revise"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Started is what a migration has left to do.
type Started struct {
	revise.Work
	// Sealed says that only the steps after the seal are left, and Aborted that only the clean-up is.
	Sealed  bool `json:"sealed,omitempty"`
	Aborted bool `json:"aborted,omitempty"`
	// Rerun says that the seal is older than this run. Compare says that it is no cutover's, so the sides must still be equal.
	Rerun   bool `json:"rerun,omitempty"`
	Compare bool `json:"compare,omitempty"`
	// Turns says that another leg comes after the seal. Handover is the report of the one that began this leg.
	Turns    bool                `json:"turns,omitempty"`
	Handover *spec.CutoverReport `json:"handover,omitempty"`
}

// DoneError is the refusal of a rerun of a migration that has ended.
type DoneError struct{ *drivers.Refusal }

// Start begins a pass through the steps, and returns the leg that they work on. first says that it is the run's
// first, which may start an aborted migration again; asked, that an operator wants it. admitted is Admit's, or nil.
func Start(ctx context.Context, m *migration.Migration, run ledger.Run, first, asked bool, admitted *revise.Draft,
) (leg *migration.Migration, started Started, err error) {
	head, found, err := m.Ledger.Head(ctx)
	if err == nil && first && m.Spec.Refresh && head.Sealed {
		started.Work, err = refresh(ctx, m, head, run)
		return m, started, err
	}
	if err == nil && head.Turned() {
		if leg, started, err = startBack(ctx, m, head, run, first || asked); leg != nil || err != nil {
			return leg, started, err
		}
		head, found, err = m.Ledger.Head(ctx)
	}
	switch started.Handover = head.Handover; {
	case err != nil || !found:
	case head.Phase == spec.PhaseAborted && !first:
		return m, Started{Aborted: true}, nil
	case head.Phase == spec.PhaseAborted:
		started.Handover, err = nil, AbortAndClean(ctx, m) // in case the last abort was cut short
	case head.Turns():
		return m, Started{Sealed: true, Turns: true}, checkTurned(m, head)
	case head.Sealed:
		err = checkSealed(ctx, m, head)
		if refusal := migration.Permanent(ctx, err); refusal != nil && head.Outcome != nil {
			err = DoneError{refusal}
		}
		return m, Started{Sealed: true, Rerun: first, Compare: first && !head.CutOver() && m.Spec.Depth() != spec.DepthNone}, err
	default:
		started.Sealed, err = tidy(ctx, m, head, run)
		started.Turns = head.Next != nil
	}
	if err == nil && !started.Sealed {
		if started.Turns = m.Spec.Reverse; found {
			admitted = nil
		}
		started.Work, err = revise.Prepare(ctx, m, run, first || asked, admitted)
	}
	return m, started, err
}

// refresh opens a copy again, once all that the last run had left to do is done.
func refresh(ctx context.Context, m *migration.Migration, head ledger.Head, run ledger.Run) (revise.Work, error) {
	err := revise.CheckRefresh(ctx, m, head, nil)
	if refusal := migration.Permanent(ctx, err); refusal != nil {
		return revise.Work{}, DoneError{refusal}
	}
	if err == nil && head.Outcome == nil {
		err = FinishAndClean(ctx, m, false)
	}
	if err != nil {
		return revise.Work{}, err
	}
	return revise.Prepare(ctx, m, run, true, nil)
}

// tidy undoes what the last cutover has left, unless that turns out to have sealed.
func tidy(ctx context.Context, m *migration.Migration, head ledger.Head, run ledger.Run) (sealed bool, err error) {
	if err = head.Yields(run.ID); err == nil && (head.Attempt.Open || head.Attempt.Armed || head.Attempt.Fenced) {
		// Whoever was cutting over is gone, and may have left a lock behind.
		if _, err = m.Ledger.TakeOver(ctx, func(ledger.Tx, *ledger.Head) error { return nil }); err == nil {
			sealed, err = cutover.Undo(ctx, m, 0, "The cutover was interrupted.")
		}
	}
	if err == nil && !sealed && head.OwedHooks != nil {
		err = cutover.CallDue(ctx, m)
	}
	if err == nil && !sealed && head.Next != nil {
		err = reverse.Disarm(ctx, m)
	}
	return sealed, err
}

// Admit refuses a spec that Start would refuse at once. The migration goes on as it was. Of a new one, it returns the plan.
func Admit(ctx context.Context, m *migration.Migration) (*revise.Draft, error) {
	head, found, err := m.Ledger.Head(ctx)
	if err == nil {
		err = revise.CheckRefresh(ctx, m, head, nil)
	}
	switch {
	case err != nil:
		return nil, err
	case head.Sealed && m.Spec.Refresh:
	case head.Turns() || head.Turned():
		return nil, checkTurned(m, head)
	case head.Sealed:
		return nil, checkSealed(ctx, m, head)
	}
	draft, err := preview(ctx, m, head)
	if err == nil {
		err = revise.Refused(ctx, m, draft.Review)
	}
	if err != nil && (head.Attempt.Fenced || head.Attempt.Open && head.OwedHooks != nil) {
		// It is transient so that the spec which set the fence may run as far as to lift it.
		err = drivers.Transient(fmt.Errorf("%w\nA cutover has fenced the source, or was about to. If nothing runs it, finish or undo it: penstock replay %s", err, m.ID))
	}
	if err != nil || found {
		return nil, err
	}
	return draft, nil
}

func preview(ctx context.Context, m *migration.Migration, head ledger.Head) (*revise.Draft, error) {
	if head.Phase != spec.PhaseAborted && len(m.Secret) > 0 {
		if err := m.CheckKey(head, m.Spec.Redact); err != nil {
			return nil, err
		}
	}
	return revise.NewDraft(ctx, m, true)
}

// Replay is load.Replay for a migration that nothing runs. It records nothing if the plan would be refused all the
// same. What a replay of a table can cure is a schema change that has stopped the migration, or a file that has changed.
func Replay(ctx context.Context, m *migration.Migration, request spec.Replay) error {
	head, _, err := m.Ledger.Head(ctx)
	if err == nil && request != (spec.Replay{}) && !head.Sealed && !m.Source.Capabilities().Files {
		var draft *revise.Draft
		if draft, err = preview(ctx, m, head); err == nil && !draft.Review.Result.Stopped {
			err = draft.Review.Plan.Refused()
		}
	}
	if err != nil {
		return err
	}
	return load.Replay(ctx, m, request)
}

// Describe says what the migration would do, and all that stops it. With scan it reads every row. It writes nothing.
func Describe(ctx context.Context, m *migration.Migration, scan bool) (spec.Plan, error) {
	review, err := revise.Plan(ctx, m, true)
	if err != nil {
		return spec.Plan{}, err
	}
	described := review.Plan.Describe(m.Spec)
	if scan {
		ctx, err := m.UseReplica(ctx, true)
		if err != nil {
			return spec.Plan{}, err
		}
		found, err := revise.Scanner(m).All(ctx, review.Plan.Tables)
		if err != nil {
			return spec.Plan{}, err
		}
		// A column that the plan refuses has a remedy already, and a second one could only mislead.
		found.Findings = slices.DeleteFunc(found.Findings, func(finding spec.Finding) bool {
			return slices.ContainsFunc(described.Refusals, func(r spec.Refusal) bool {
				return r.Table == finding.Table && r.Column == finding.Column && (r.Column != "" || r.Remedy == finding.Remedy)
			})
		})
		described.Scan = &found
	}
	described.Fence, err = review.Fence(ctx, m)
	return described, err
}

// Outdated fails with a StaleError if a new plan would answer a step's failure: the source's schema has
// changed, or a table that has joined the others has rows that are refused, and is to be held back.
func Outdated(ctx context.Context, m *migration.Migration) error {
	head, found, err := m.Ledger.Head(ctx)
	if err != nil || !found || m.Planned == 0 || head.Planned != m.Planned || head.Sealed {
		return err
	}
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) error {
		failures, err := ledger.Failures.List(ctx, tx, "", 0)
		for _, failure := range failures {
			if table, _, _ := tx.Table(ctx, failure.Table); table.Joined && !table.CaughtUp && !failure.Retried && m.Spec.Follow {
				return &migration.StaleError{Reason: table.Name + " is held back."}
			}
		}
		return err
	})
	return cmp.Or(err, m.CheckSchema(ctx, head))
}
