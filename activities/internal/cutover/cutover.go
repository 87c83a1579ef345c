// Package cutover hands the writes from the source to the target, or leaves them where they were.
// Each step may run twice, and late: it acts only while its attempt is the ledger's open one.
package cutover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/follow"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/objects"
	"github.com/penstock-db/penstock/activities/internal/reverse"
	"github.com/penstock-db/penstock/activities/internal/schema"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Attempt is one try at cutting over. It holds what is needed to lift the fence when the ledger cannot be reached.
type Attempt struct {
	Number int    `json:"number"`
	Owner  string `json:"owner"`
	Whole  bool   `json:"whole,omitempty"`
	// Fence is false when the operator has stopped the writes.
	Fence bool `json:"fence,omitempty"`
	// Stamp is the source's from the gate's reading of the catalog.
	Stamp string `json:"stamp,omitempty"`
	// Counted says that the counters depend on no row that Check writes, so that it sets them meanwhile.
	Counted bool `json:"counted,omitempty"`
	// Hooked says that the worker has a hook before_fence or after_undo.
	Hooked bool `json:"hooked,omitempty"`
	// Told says that the operator has heard what holds the undoing up, so that its step is just retried.
	Told bool `json:"told,omitempty"`
}

// Lag below this passes the gate. A source whose applier never gets there is let through after gateRounds.
const (
	smallLag   = 250 * time.Millisecond
	gateRounds = 10
)

// Begin enters the phase cutting-over, unless the cutover could not succeed. Its comparison comes next.
func Begin(ctx context.Context, m *migration.Migration, fence bool) error {
	if fence {
		if err := checkFence(ctx, m); err != nil {
			return err
		}
	}
	return m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		about, err := tx.Overview(ctx)
		if err = cmp.Or(err, m.Current(*head)); err != nil {
			return err
		}
		if len(about.Held) > 0 {
			// It may have been dropped a moment ago.
			return cmp.Or(m.CheckSchema(ctx, *head), error(&drivers.Refusal{Cause: about.Held[0].String()}))
		}
		if err := objects.Refused(ctx, tx); err != nil {
			return err
		}
		head.Phase = spec.PhaseCuttingOver
		return tx.ForgetGate(ctx)
	})
}

// Gate opens an attempt, and waits until there is as little as possible left to do under the fence.
func Gate(ctx context.Context, m *migration.Migration, fence bool) (Attempt, error) {
	attempt := Attempt{Fence: fence, Hooked: m.Hooks[spec.HookBeforeFence] != nil || m.Hooks[spec.HookAfterUndo] != nil}
	if fence && m.Source.Capabilities().Fence == nil {
		return attempt, drivers.NoFence(m.Source.Server())
	}
	var opened ledger.Head
	err := m.Ledger.Change(ctx, func(_ ledger.Tx, head *ledger.Head) error {
		err := cmp.Or(m.Current(*head), openAttempt(head))
		opened = *head
		return err
	})
	if err != nil {
		return attempt, err
	}
	attempt.Number, attempt.Owner, attempt.Whole = opened.Attempt.Number, opened.Owner, opened.Whole
	err = follow.Await(ctx, m, func(_ ledger.Tx, progress ledger.Progress) (bool, error) {
		return progress.Attempt == attempt.Number, nil
	})
	if err != nil {
		return attempt, err
	}
	if err := reverse.Arm(ctx, m, func(head ledger.Head) error { return stillOpen(m, attempt, head) }); err != nil {
		return attempt, err
	}
	if fence {
		if err := arm(ctx, m, attempt); err != nil {
			return attempt, err
		}
	}
	// A table that awaits its repair may break a key for now.
	if err := catchUp(ctx, m, attempt); err != nil {
		return attempt, err
	}
	s, err := readSchema(ctx, m, attempt)
	if err == nil {
		err = s.Prove(ctx)
	}
	if err != nil {
		return attempt, err
	}
	attempt.Counted = !slices.ContainsFunc(s.Tables, func(t ledger.Table) bool { return unstreamed(t) || t.Plan.Adopted })
	if attempt.Counted {
		// Whatever it is refused for is met again in the pause, after the schema is checked.
		if err := s.PresetCounters(ctx); err != nil && migration.Permanent(ctx, err) == nil {
			return attempt, err
		}
	}
	for range gateRounds {
		start := time.Now()
		if err := catchUp(ctx, m, attempt); err != nil {
			return attempt, err
		}
		if time.Since(start) < smallLag {
			break
		}
	}
	if fence {
		if err := awaitTransactions(ctx, m, noFenceSet); err != nil {
			return attempt, err
		}
	}
	attempt.Stamp, err = m.CheckSchemaSince(ctx, opened, "")
	return attempt, err
}

// catchUp waits until all that the source has committed is applied and compared.
func catchUp(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	if _, err := follow.AwaitNow(ctx, m); err != nil {
		return err
	}
	mismatch, err := follow.AwaitChecks(ctx, m, attempt.Number, false)
	if mismatch != nil {
		return mismatch.Refusal
	}
	return err
}

func stillOpen(m *migration.Migration, attempt Attempt, head ledger.Head) error {
	return cmp.Or(isOpen(head, attempt.Number), m.Current(head))
}

func readSchema(ctx context.Context, m *migration.Migration, attempt Attempt) (*schema.Schema, error) {
	s, err := schema.Read(ctx, m)
	if err != nil {
		return nil, err
	}
	return s, stillOpen(m, attempt, s.Head)
}

// Drain waits until the source's last change is applied.
func Drain(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	reached, err := follow.AwaitNow(ctx, m)
	if err != nil {
		return err
	}
	return m.Ledger.Swap(ctx, reached.Head, func(head *ledger.Head) error {
		head.Attempt.Drained = reached.Applied
		head.Attempt.BeginPause(time.Now())
		return stillOpen(m, attempt, *head)
	})
}

// Counters sets the target's counters from the source's own.
func Counters(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	if attempt.Counted {
		return nil
	}
	s, err := readSchema(ctx, m, attempt)
	if err != nil {
		return err
	}
	return s.SetCounters(ctx)
}

// Seal is the one compare-and-set that decides the cutover.
func Seal(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	if err := migration.At(ctx, "cutover.sealing"); err != nil {
		return err
	}
	// Neither the operator's word nor a fence of triggers stops every kind of write.
	if _, err := follow.AwaitNow(ctx, m); err != nil {
		if head, _, unread := m.Ledger.Head(ctx); unread == nil && head.Sealed {
			return nil
		}
		return err
	}
	_, err := m.Ledger.TakeOver(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		progress, err := tx.Progress(ctx)
		if err = cmp.Or(err, m.Current(*head)); err != nil {
			return err
		}
		foreign, err := foreignTables(ctx, tx)
		if err = cmp.Or(err, seal(head, attempt.Number, progress.Applied, foreign)); err != nil {
			return err
		}
		return cmp.Or(reverse.Mark(ctx, m, head), tx.RecordCutover(ctx))
	}, ledger.WantProgress, ledger.WantForeign)
	return err
}

// foreignTables names the tables that someone else has written to since the cutover's comparison began.
func foreignTables(ctx context.Context, tx ledger.Tx) ([]string, error) {
	if written, err := tx.HasForeignWrites(ctx); err != nil || !written {
		return nil, err
	}
	states, err := tx.States(ctx)
	if err != nil {
		return nil, err
	}
	names, err := tx.Foreign(ctx, states)
	if names == nil {
		names = []string{"tables"} // one that has left the plan since
	}
	return names, err
}
