package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/internal/fault"
)

// scope returns what the fence covers, and the head that says so.
func scope(ctx context.Context, m *migration.Migration) (covered drivers.FenceScope, head ledger.Head, err error) {
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) (err error) {
		if head, err = tx.Head(ctx, drivers.Unlocked); err != nil {
			return err
		}
		tables, err := tx.SharedTables(ctx)
		covered = drivers.FenceScope{Owner: head.Owner, Whole: head.Whole, Passable: m.Passable(head)}
		for _, table := range tables {
			covered.Tables = append(covered.Tables, table.Plan.From.Name)
		}
		return err
	}, append([]ledger.Want{ledger.WantHead}, ledger.WantTables...)...)
	return covered, head, err
}

// checkFence refuses, before anything is touched, a fence that cannot be set.
func checkFence(ctx context.Context, m *migration.Migration) error {
	if _, err := describeFence(ctx, m); err != nil {
		return err
	}
	return awaitTransactions(ctx, m, noFenceSet)
}

// describeFence fails if the source has no fence, or the account may not set it.
func describeFence(ctx context.Context, m *migration.Migration) (drivers.FencePlan, error) {
	fence := m.Source.Capabilities().Fence
	if fence == nil {
		return drivers.FencePlan{}, drivers.NoFence(m.Source.Server())
	}
	covered, _, err := scope(ctx, m)
	if err != nil {
		return drivers.FencePlan{}, err
	}
	described, refusals, err := fence.Describe(ctx, covered)
	if err == nil && len(refusals) > 0 {
		err = &refusals[0]
	}
	return described, err
}

// A fence that waits for a transaction holds up the application's writes behind it. So none is set while
// one is older than longTransaction, and the cutover is refused if that lasts for transactionPatience.
const (
	longTransaction     = 2 * time.Second
	transactionPatience = 5 * time.Second
)

const noFenceSet = "No fence was set"

// awaitTransactions begins its refusal with outcome.
func awaitTransactions(ctx context.Context, m *migration.Migration, outcome string) error {
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		open, err := m.Transactions(ctx, longTransaction)
		if err != nil || len(open) == 0 {
			return err
		}
		if time.Since(start) > transactionPatience {
			return &drivers.Refusal{
				Cause:  outcome + ", since it would hold up the source's writes while it waits. " + open[0].String(),
				Remedy: "Once that transaction has ended, cut over again.",
			}
		}
	}
}

// arm puts in place what the fence needs, while the source takes writes.
func arm(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	if err := awaitTransactions(ctx, m, noFenceSet); err != nil {
		return err
	}
	return recorded(ctx, m, attempt, m.Source.Capabilities().Fence.Arm, func(a *ledger.Attempt) { a.Armed = true })
}

// Fence stops the writes to the source.
func Fence(ctx context.Context, m *migration.Migration, attempt Attempt) error {
	return recorded(ctx, m, attempt, m.Source.Capabilities().Fence.Raise, func(a *ledger.Attempt) {
		a.Fenced = true
		a.BeginPause(time.Now())
	})
}

// fenceStep is Arm or Raise of a drivers.Fence.
type fenceStep = func(context.Context, drivers.FenceScope, func(context.Context) error) error

// recorded takes a step of the fence, of which the ledger knows first.
func recorded(ctx context.Context, m *migration.Migration, attempt Attempt, step fenceStep, record func(*ledger.Attempt)) error {
	covered, seen, err := scope(ctx, m)
	if err != nil {
		return err
	}
	covered.Attempt = attempt.Number
	return step(ctx, covered, func(ctx context.Context) error {
		return m.Ledger.Swap(ctx, seen, func(head *ledger.Head) error {
			record(&head.Attempt)
			return stillOpen(m, attempt, *head)
		})
	})
}

// Undo gives the attempt up and lifts its fence, unless the seal has won. It is the other side of
// the seal's compare-and-set. An attempt with no number is whichever the ledger has.
func Undo(ctx context.Context, m *migration.Migration, number int, why string) (sealed bool, err error) {
	var closed ledger.Head
	var fenced bool
	err = m.Ledger.Change(ctx, func(_ ledger.Tx, head *ledger.Head) error {
		fenced = giveUp(head, number, why)
		closed = *head
		return nil
	})
	if err != nil || !fenced {
		return err == nil && closed.Sealed, err
	}
	err = Unfence(ctx, m, closed)
	if left, found := errors.AsType[leftoverError](err); found {
		err = m.Ledger.Do(ctx, func(tx ledger.Tx) error { return tx.AddNotes(ctx, left.Cause+" "+left.Remedy) })
	}
	return false, err
}

// leftoverError says that the source takes writes, and still has an idle part of the fence.
type leftoverError struct{ *drivers.Refusal }

func (e leftoverError) Unwrap() error { return e.Refusal }

// Unfence lifts the fence of the head's attempt, unless a later one has begun. If there is no
// fence, it removes what an earlier Unfence had to leave.
func Unfence(ctx context.Context, m *migration.Migration, head ledger.Head) error {
	if !head.Attempt.Fenced && head.Attempt.Number == 0 {
		return nil
	}
	if err := m.Recognize(ctx, head); !head.Attempt.Fenced && migration.Permanent(ctx, err) != nil {
		return nil // this source has had no fence
	} else if err != nil {
		return unreached(m.ID, err)
	}
	// The ledger has the last word here, so the scope names no attempt.
	left, err := lift(ctx, m.Source, drivers.FenceScope{Owner: head.Owner, Whole: head.Whole}, func(ctx context.Context) error {
		now, _, err := m.Ledger.Head(ctx)
		return cmp.Or(err, mayLift(head.Attempt, now.Attempt))
	})
	if err != nil {
		return ignoreOvertaken(err)
	}
	err = m.Ledger.Change(ctx, func(_ ledger.Tx, now *ledger.Head) error {
		if now.Attempt.Number == head.Attempt.Number {
			now.Attempt.Fenced, now.Attempt.Armed = false, false
			giveUp(now, head.Attempt.Number, now.Attempt.Undone)
		}
		return nil
	})
	if err != nil || left == nil {
		return err
	}
	return leftoverError{&drivers.Refusal{
		Cause:  left.Error(),
		Remedy: fmt.Sprintf("Once that transaction and the migration have ended, remove them with: penstock cleanup %s", m.ID),
	}}
}

// Open lifts the fence that an earlier leg has left on the target, if there is one. It needs no source.
func Open(ctx context.Context, m *migration.Migration, head ledger.Head) error {
	if head.Shut == nil {
		return nil
	}
	target, err := m.Exchange.Source(ctx, head.Shut.Databases)
	if err != nil {
		return err
	}
	left, err := lift(ctx, target, drivers.FenceScope{Owner: head.Shut.Owner, Attempt: head.Shut.Attempt}, func(context.Context) error { return nil })
	if err != nil || left == nil {
		return err
	}
	return m.Ledger.Do(ctx, func(tx ledger.Tx) error { return tx.AddNotes(ctx, left.Error()) })
}

// unreached adds to the refusal of another source that the first may still be fenced.
func unreached(id string, err error) error {
	if refusal := drivers.AsRefusal(err); refusal != nil && !drivers.IsTransient(err) {
		refusal.Cause += " The first may still be fenced; penstock status " + id + " --json has the statements that lift the fence."
		refusal.Remedy = "Use the first source. Before the seal, you may instead go on from this one: penstock replay " + id + " --resync"
	}
	return err
}

// ledgerPatience is how long a fence stays up for the sake of a ledger that does not answer.
const ledgerPatience = 500 * time.Millisecond

// Abandon lifts the fence of an attempt whose seal was never sent, with or without the target.
// head reads the ledger, if that can be reached; if not, the source knows a later attempt's fence
// by its number. Undo must still follow.
func Abandon(ctx context.Context, source drivers.Source, attempt Attempt, head func(context.Context) (ledger.Head, error)) error {
	covered := drivers.FenceScope{Owner: attempt.Owner, Whole: attempt.Whole, Attempt: attempt.Number}
	_, err := lift(ctx, source, covered, func(ctx context.Context) error {
		brief, cancel := context.WithTimeout(ctx, ledgerPatience)
		defer cancel()
		if now, err := head(brief); err == nil && (now.Attempt.Number != attempt.Number || now.Sealed) {
			return ErrOvertaken
		}
		return ctx.Err()
	})
	if err == nil {
		_ = fault.At(ctx, "cutover.abandoned") // a test only waits for it
	}
	return ignoreOvertaken(err)
}

// lift lets the source take writes, and returns what is left of the fence, if anything.
func lift(ctx context.Context, source drivers.Source, covered drivers.FenceScope, current func(context.Context) error) (left *drivers.HeldError, err error) {
	fence := source.Capabilities().Fence
	if fence == nil {
		return nil, nil
	}
	if err := migration.At(ctx, "cutover.unfence"); err != nil {
		return nil, err
	}
	err = fence.Lift(ctx, covered, current)
	switch left, held := errors.AsType[*drivers.HeldError](err); {
	case !held:
		return nil, err
	case left.Writable:
		return left, nil
	}
	return nil, drivers.Transient(fmt.Errorf("%w\n  End that transaction, or let it end", err))
}

func ignoreOvertaken(err error) error {
	if errors.Is(err, ErrOvertaken) {
		return nil
	}
	return err
}
