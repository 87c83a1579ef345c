package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/activities/internal/aside"
	"github.com/penstock-db/penstock/activities/internal/cutover"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/reverse"
	"github.com/penstock-db/penstock/activities/internal/revise"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// startBack is Start for a forward leg that has turned. It returns no leg once the migration is the forward one's again.
func startBack(ctx context.Context, m *migration.Migration, last ledger.Head, run ledger.Run, asked bool) (*migration.Migration, Started, error) {
	if err := checkTurned(m, last); err != nil {
		return nil, Started{}, err
	}
	back, head, err := reverse.Back(ctx, m, last)
	if err != nil {
		return nil, Started{}, err
	}
	if head.Turned() {
		return nil, Started{}, reverse.Resume(ctx, m, back, head)
	}
	back.Hooks = m.BackHooks
	started := Started{Sealed: head.Sealed, Turns: true, Handover: head.Handover}
	if !head.Sealed {
		started.Sealed, err = tidy(ctx, back, head, run)
	}
	if err != nil || started.Sealed {
		return back, started, err
	}
	if last.Next.Closed != "" {
		return nil, Started{}, nil
	}
	if started.Work, err = revise.Prepare(ctx, back, run, asked, nil); err == nil {
		err = reverse.Reguard(ctx, m, back, *last.Next)
	}
	return back, started, err
}

// resumeIfRolledBack refuses an abort, unless the source has the writes again and only the forward ledger has yet to hear of it.
func resumeIfRolledBack(ctx context.Context, m *migration.Migration, last ledger.Head) error {
	back, err := m.Opposite(ctx, last.Next.Databases)
	if err != nil {
		return err
	}
	head, _, err := back.Ledger.Head(ctx)
	if err != nil || head.Leg <= last.Leg || !head.Turned() {
		return cmp.Or(err, refuseSealed(m))
	}
	return reverse.Resume(ctx, m, back, head)
}

// checkTurned refuses a spec that asks for other rows than the way back carries. It may leave out what the target has gained.
func checkTurned(m *migration.Migration, head ledger.Head) error {
	switch {
	case !m.Spec.Reverse:
		return &drivers.Refusal{
			Cause:  fmt.Sprintf("The migration %s is cut over, and its way back is open.", m.ID),
			Remedy: "Pass --follow --reverse to keep it, or give it up: penstock complete " + m.ID,
		}
	case !sameSpec(m, head):
		return &drivers.Refusal{
			Cause:  fmt.Sprintf("The migration %s was cut over with other flags.", m.ID),
			Remedy: "Pass those. While changes flow back, only --exclude-table and --exclude-column can be added.",
		}
	}
	return nil
}

// Turn ends a sealed leg after which another comes.
func Turn(ctx context.Context, m *migration.Migration) error {
	head, _, err := m.Ledger.Head(ctx)
	if err != nil || !head.Turns() {
		return err
	}
	if err := cmp.Or(unwatch(ctx, m, head), aside.End(ctx, m.Ledger, m.Target, m.ID, head)); err != nil {
		return err
	}
	if err := cmp.Or(Release(ctx, m.Source, head.Owner), migration.At(ctx, "reverse.turn")); err != nil {
		return err
	}
	return m.Ledger.Change(ctx, func(_ ledger.Tx, now *ledger.Head) error {
		if now.Leg == head.Leg && !now.Next.Turned {
			now.Next.Turned, now.Next.Rows = true, revise.RowsPrint(m.Spec)
		}
		return nil
	})
}

// Complete gives the way back up, and frees the target of it whatever has become of the source, which may be nil.
// Cleanup must follow. It fails if a rollback has won.
func Complete(ctx context.Context, m *migration.Migration, why string) error {
	head, err := reverse.Close(ctx, m, why)
	if err != nil {
		return err
	}
	if err := migration.At(ctx, "reverse.closed"); err != nil || head.Outcome != nil {
		return err
	}
	unreached := endBack(ctx, m, head)
	// A step of the way back that has yet to notice the end may be in the way for a moment.
	for tries := 0; tries < 3 && drivers.IsTransient(unreached) && !errors.Is(unreached, context.DeadlineExceeded); tries++ {
		unreached = endBack(ctx, m, head)
	}
	if won, rolledBack := errors.AsType[rolledBackError](unreached); rolledBack {
		return won.Refusal
	}
	if err := reverse.Release(ctx, m, head); err != nil || unreached == nil {
		return err
	}
	// It is no longer transient: the answer must not wait for a server that may be gone for good.
	refusal := &drivers.Refusal{
		Cause:  "The way back is given up, and the target is rid of its slot and its guards. The source has yet to get its triggers back: " + unreached.Error(),
		Remedy: "Once it can, the migration ends by itself. If nothing runs it by then: penstock cleanup " + m.ID,
	}
	if head.Next.Asked {
		lift, err := reverse.Lifting(ctx, m, *head.Next)
		if err != nil {
			return err
		}
		refusal.Cause += " A rollback had begun, so the target may be fenced, and only the source knows whether it was sealed."
		refusal.Remedy += "\n  If the source is gone for good, open the target with: " + strings.Join(lift, "; ")
	}
	return refusal
}

type rolledBackError struct{ *drivers.Refusal }

// endLegs removes all that a way back has left on either side of a migration that has ended.
func endLegs(ctx context.Context, m *migration.Migration, head ledger.Head) error {
	if err := endBack(ctx, m, head); err != nil {
		return err
	}
	if err := reverse.Release(ctx, m, head); err != nil || head.Sealed {
		return err
	}
	return cutover.Open(ctx, m, head)
}

// endBack ends the ledger on the source, if there has been one, and gives the source back what is its own.
func endBack(ctx context.Context, m *migration.Migration, last ledger.Head) error {
	if last.Leg == 0 && (last.Next == nil || !last.Next.Turned) {
		return nil
	}
	var databases []string
	if last.Next != nil {
		databases = last.Next.Databases
	}
	back, err := m.Opposite(ctx, databases)
	if err != nil {
		return err
	}
	back.Hooks = m.BackHooks
	head, found, err := back.Ledger.Head(ctx)
	switch {
	case err != nil || !found:
		return err
	case head.Leg <= last.Leg: // an earlier round's, or never begun
	case head.Sealed:
		return rolledBackError{&drivers.Refusal{
			Cause: fmt.Sprintf("The migration %s has been rolled back, and the source takes the writes.", m.ID), Remedy: "To let it go on: penstock replay " + m.ID,
		}}
	default:
		if head, err = markAborted(ctx, back); err != nil {
			return err
		}
		if err := cmp.Or(cutover.Unfence(ctx, back, head), cutover.CallDue(ctx, back), reverse.Disarm(ctx, back)); err != nil {
			return err
		}
		head.Sealed = true // whatever a key says of them, these rows are the originals
		if err := cmp.Or(unwatch(ctx, back, head), aside.End(ctx, back.Ledger, back.Target, m.ID, head), migration.At(ctx, "reverse.restored")); err != nil {
			return err
		}
	}
	return back.Ledger.Erase(ctx)
}

// BackStatus words the status of the way back as that of the migration, whose forward leg's is given.
func BackStatus(forward, back spec.Status) spec.Status {
	back.Rollback, back.Cutover, back.Owner, back.Started = back.Cutover, forward.Cutover, forward.Owner, forward.Started
	back.WayBack, back.Blocked, back.Chunks = forward.WayBack, cmp.Or(back.Blocked, forward.Blocked), forward.Chunks
	back.Summary, back.Notes, back.Objects = forward.Summary, slices.Concat(back.Notes, forward.Notes), forward.Objects
	if back.Rollback.IsSealed() {
		back.Cutover, back.WayBack = nil, nil
	}
	back.Phase = back.Phase.OnTheWayBack()
	return back.SinceSeal()
}
