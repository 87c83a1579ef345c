package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock-db/penstock/activities/internal/aside"
	"github.com/penstock-db/penstock/activities/internal/cutover"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Cleanup removes what an ended migration keeps on the source, and then all of its ledger but the head and the spec.
func Cleanup(ctx context.Context, m *migration.Migration) error {
	head, found, err := m.Ledger.Head(ctx)
	if err != nil || !found {
		return err
	}
	if !ended(head) {
		return &drivers.Refusal{
			Cause:  fmt.Sprintf("The migration %s has not ended: it is %s.", m.ID, head.Phase),
			Remedy: fmt.Sprintf("Let it finish, or give it up: penstock abort %s", m.ID),
		}
	}
	if head.Turns() || head.Turned() && head.Next.Closed == "" {
		return ledger.ErrSuperseded
	}
	elsewhere := m.Recognize(ctx, head)
	if elsewhere == nil {
		err = Release(ctx, m.Source, head.Owner)
	} else if drivers.IsTransient(elsewhere) {
		err = elsewhere
	}
	if head.Outcome != nil {
		return err
	}
	// The target gets back what is its own, whatever the source says.
	if err := cmp.Or(err, unwatch(ctx, m, head), aside.End(ctx, m.Ledger, m.Target, m.ID, head)); err != nil {
		return err
	}
	if err := endLegs(ctx, m, head); err != nil {
		return err
	}
	return m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Outcome != nil || !ended(*head) {
			return nil
		}
		// What the target has noticed since the seal is the application.
		if _, err := tx.TakeForeignWrites(ctx); err != nil {
			return err
		}
		outcome, err := tx.Status(ctx, true)
		if err != nil {
			return err
		}
		if head.Finished {
			head.Phase, head.Blocked = spec.PhaseDone, ""
		}
		if head.Finished && head.Next != nil {
			head.Ended, head.Next.Asked = time.Now().UTC(), false
		}
		outcome.FailedChunks = nil
		outcome.LagSeconds, outcome.Retrying = 0, ""
		if outcome.Warnings, err = tx.Emptied(ctx); err != nil {
			return err
		}
		if head.Owner != "" && elsewhere != nil {
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("The first source was not reached. Remove what it keeps under the name %s yourself.", head.Owner))
		}
		if head.Ours, err = tx.Ours(ctx); err != nil {
			return err
		}
		if head.Outcome = &outcome; head.Phase == spec.PhaseAborted {
			if err := tx.ForgetTLS(ctx); err != nil {
				return err
			}
		}
		if head.Finished && !head.CutOver() {
			if err := tx.KeepFinished(ctx); err != nil {
				return err
			}
		}
		return tx.Reduce(ctx)
	})
}

func unwatch(ctx context.Context, m *migration.Migration, head ledger.Head) error {
	if head.Owner == "" {
		return nil
	}
	ours, err := ledger.Read(ctx, m.Ledger, ledger.Tx.Ours)
	if err != nil {
		return err
	}
	session, err := m.Target.Connect(ctx)
	if err != nil {
		return err
	}
	return errors.Join(session.Unwatch(ctx, m.Ledger.Key(), plan.Names(ours)), session.Close())
}

// Release removes what the source keeps under the owner's name, if there is one. It needs no target.
func Release(ctx context.Context, source drivers.Source, owner string) error {
	if log := source.Capabilities().Log; log != nil && owner != "" {
		return log.Release(ctx, owner)
	}
	return nil
}

// FinishAndClean ends a migration that nothing runs. With unfence it also lifts the fence of one that is sealed, whatever else fails.
func FinishAndClean(ctx context.Context, m *migration.Migration, unfence bool) error {
	head, err := existing(ctx, m)
	if err != nil {
		return err
	}
	// The source has its triggers back before it takes writes, also where an earlier Complete has not reached it.
	if head.Sealed && head.Next != nil && head.Outcome == nil {
		if err := Complete(ctx, m, spec.ClosedByOperator); err != nil {
			return err
		}
	}
	if unfence && head.Sealed && head.Attempt.Number > 0 {
		// First, so that no later command takes the target for current, wherever this one ends.
		if err := m.Ledger.Change(ctx, func(_ ledger.Tx, head *ledger.Head) error { head.Unfenced = true; return nil }); err != nil {
			return err
		}
	}
	var lifted error
	if head.Sealed && (unfence || !head.Attempt.Fenced) || head.Phase == spec.PhaseAborted {
		lifted = cutover.Unfence(ctx, m, head)
	}
	if head.Sealed {
		_, err = Finish(ctx, m)
	}
	called := cutover.CallDue(ctx, m)
	switch {
	case err == nil:
		err = Cleanup(ctx, m)
	case unfence && m.Recognize(ctx, head) == nil:
		if lifted == nil {
			err = fmt.Errorf("the source takes writes again, but the target is not finished: %w", err)
		}
		// The source's log would pile up behind a stream that nothing reads any more.
		err = errors.Join(err, Release(ctx, m.Source, head.Owner))
	}
	return errors.Join(lifted, called, err)
}

func existing(ctx context.Context, m *migration.Migration) (ledger.Head, error) {
	head, found, err := m.Ledger.Head(ctx)
	if err == nil && !found {
		err = &drivers.Refusal{
			Cause:  fmt.Sprintf("The target has no ledger of a migration %s, so it has written nothing.", m.ID),
			Remedy: "Check the ID and --target.",
		}
	}
	return head, err
}
