package follow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/objects"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// The applier may run on another worker, so those who wait for it watch the ledger: closely at
// first, since writes may be paused meanwhile.
const (
	firstPoll = 3 * time.Millisecond
	lastPoll  = 200 * time.Millisecond
)

// Await returns once holds does. It fails if the plan is overtaken first.
func Await(ctx context.Context, m *migration.Migration, holds func(ledger.Tx, ledger.Progress) (bool, error), wants ...ledger.Want) error {
	for start := time.Now(); ; {
		done := false
		err := m.Read(ctx, func(tx ledger.Tx) error {
			progress, err := tx.Progress(ctx)
			if err == nil {
				done, err = holds(tx, progress)
			}
			return err
		}, append([]ledger.Want{ledger.WantProgress}, wants...)...)
		if err != nil || done {
			return err
		}
		select {
		case <-time.After(min(firstPoll+time.Since(start)/20, lastPoll)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Reached is the ledger's head, and its count of changes, as they were when a wait ended.
type Reached struct {
	Head    ledger.Head
	Applied int64
}

// AwaitNow waits until the applier has passed all that the source has committed so far.
func AwaitNow(ctx context.Context, m *migration.Migration) (reached Reached, err error) {
	log := m.Log()
	now, err := log.Mark(ctx, m.Owner())
	if err != nil {
		return reached, err
	}
	err = Await(ctx, m, func(tx ledger.Tx, progress ledger.Progress) (_ bool, err error) {
		reached.Applied = progress.Applied
		reached.Head, err = tx.Head(ctx, drivers.Unlocked)
		return log.Reached(progress.Position, now), err
	})
	return reached, err
}

// AwaitChecks waits until the keys that are queued now have been compared, and no table
// needs a repair. Keys that are queued meanwhile do not hold it up, unless all is set. It returns the tables
// that have rows which differ: for a cutover, which gives its number, those that it could not repair.
func AwaitChecks(ctx context.Context, m *migration.Migration, attempt int, all bool) (*Mismatch, error) {
	for {
		var last string
		var again, begun bool
		var found *Mismatch
		err := Await(ctx, m, func(tx ledger.Tx, _ ledger.Progress) (_ bool, err error) {
			if !begun {
				// A span leaves its suspects behind it in the queue.
				if last, again, err = lastQueued(ctx, tx); err != nil {
					return false, err
				}
			}
			begun = true
			first, err := ledger.Unchecked.List(ctx, tx, "", 1)
			if err != nil || len(first) > 0 && (all || first[0].ID <= last) {
				return false, err
			}
			// Rows that a repair has failed for go to the end of their queue.
			if first, err = ledger.Differing.List(ctx, tx, "", 1); err != nil || attempt > 0 && len(first) > 0 && first[0].Attempt != attempt {
				return false, err
			}
			states, err := tx.States(ctx)
			repairing := slices.ContainsFunc(states, func(state ledger.State) bool { return state.NeedsRepair })
			if again = again || repairing; err == nil && !again {
				found, err = mismatch(ctx, tx)
			}
			return !repairing, err
		}, ledger.WantChecks...)
		if err != nil || !again {
			return found, err
		}
	}
}

// lastQueued returns the ID at the end of the queue, and whether the queue has a span.
func lastQueued(ctx context.Context, tx ledger.Tx) (last string, spans bool, err error) {
	for {
		records, err := ledger.Unchecked.List(ctx, tx, last, ledger.QueuePage)
		for _, record := range records {
			last, spans = record.ID, spans || record.Span != nil
		}
		if err != nil || len(records) < ledger.QueuePage {
			return last, spans, err
		}
	}
}

// Mismatch is rows that differ from the source's although no change is on its way to them.
type Mismatch struct {
	Tables  []ledger.State
	Refusal *drivers.Refusal
}

func mismatch(ctx context.Context, tx ledger.Tx) (*Mismatch, error) {
	records, err := ledger.Differing.List(ctx, tx, "", ledger.QueuePage*ledger.QueuePage)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	found, seen := &Mismatch{}, map[int]bool{}
	for _, record := range records {
		if seen[record.Table] {
			continue
		}
		seen[record.Table] = true
		table, _, err := tx.Table(ctx, record.Table)
		if err != nil {
			return nil, err
		}
		found.Tables = append(found.Tables, table.State)
		if found.Refusal == nil {
			found.Refusal = &drivers.Refusal{
				Table: table.Name, Cause: "has rows that differ from the source's, though no change to them is on its way.",
				Remedy: "Find what wrote to the target, or to the source past its log. Then load the table again with penstock replay --table " + table.Name,
				Key:    table.Plan.Describe(record.Keys()[0]),
			}
		}
	}
	if len(found.Tables) > 1 {
		found.Refusal.Cause += fmt.Sprintf(" So have %d more tables.", len(found.Tables)-1)
	}
	return found, nil
}

// Prove is objects.Prove beside the applier.
func Prove(ctx context.Context, m *migration.Migration, occasion objects.Occasion) error {
	return objects.Prove(ctx, m, occasion, func(ctx context.Context) (int64, error) {
		reached, err := AwaitNow(ctx, m)
		return reached.Applied, err
	})
}

// Ready waits until the verifier's suspects are cleared, the translations are proved and the applier
// is up to date, and then enters the phase following.
func Ready(ctx context.Context, m *migration.Migration) error {
	found, err := AwaitChecks(ctx, m, 0, false)
	if err != nil {
		return err
	}
	if found == nil {
		if err = Prove(ctx, m, objects.AfterCopy); err != nil {
			return err
		}
		if _, err = AwaitNow(ctx, m); err != nil {
			return err
		}
	}
	err = m.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if found != nil {
			return tx.MarkStale(ctx, head, "its rows differ from the source's", found.Tables...)
		}
		if m.Spec.Follow {
			head.Phase = spec.PhaseFollowing
		}
		return nil
	})
	if err == nil && found != nil {
		err = found.Refusal
	}
	return err
}
