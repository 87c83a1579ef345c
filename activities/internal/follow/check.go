package follow

import (
	"context"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/verify"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

const (
	// One turn compares about checkKeys keys, read checkRecords records at a time, at most checkPages times.
	checkKeys    = 10_000
	checkRecords = 16

	checkPages = 64
	// Keys that differ are compared again this often, to see whether someone has repaired them.
	retryInterval = 2 * time.Second
)

// suspects are keys, by table.
type suspects map[*table][]drivers.Key

// check compares the oldest queued keys, and reports whether more are waiting.
func (a *applier) check(ctx context.Context) (more bool, err error) {
	queues := []ledger.Kind[ledger.Keys]{ledger.Unchecked}
	if time.Now().After(a.nextRetry) || a.hurried() {
		queues, a.nextRetry = append(queues, ledger.Differing), time.Now().Add(retryInterval)
	}
	found, taken := suspects{}, make([][]string, len(queues))
	err = a.Ledger.Do(ctx, func(tx ledger.Tx) error {
		for i, queue := range queues {
			var full bool
			if taken[i], full, err = a.takeKeys(ctx, tx, queue, found); err != nil {
				return err
			}
			more = more || full && queue == ledger.Unchecked
		}
		return nil
	})
	if err != nil || len(slices.Concat(taken...)) == 0 {
		return false, err
	}
	if found, err = a.differing(ctx, found); err != nil {
		return false, err
	}
	wrong, moving, err := a.confirm(ctx, found, 2)
	if err != nil {
		return false, err
	}
	tx, err := a.begin(ctx)
	if err != nil {
		return false, err
	}
	for i, queue := range queues {
		if err := queue.Remove(ctx, tx, taken[i]...); err != nil {
			return false, err
		}
	}
	for t, keys := range wrong {
		queue := ledger.Differing
		if t.Doubtful() && a.head.Phase != spec.PhaseFollowing && !a.hurried() {
			// The last round of settling may have been fooled by rows that kept changing.
			t.unsettle()
			queue = ledger.Unchecked
		}
		if err := tx.Queue(ctx, queue, t.State, keys); err != nil {
			return false, err
		}
	}
	if err := a.requeue(ctx, moving); err != nil {
		return false, err
	}
	return more, a.commit(ctx)
}

// takeKeys adds the oldest keys of a queue to found, and returns their records' IDs.
func (a *applier) takeKeys(ctx context.Context, tx ledger.Tx, queue ledger.Kind[ledger.Keys], found suspects) (ids []string, full bool, err error) {
	generations := map[int]*table{}
	for _, t := range a.tables {
		generations[t.Generation] = t
	}
	after, count := "", 0
	for range checkPages {
		records, err := queue.List(ctx, tx, after, checkRecords)
		if err != nil {
			return nil, false, err
		}
		for _, record := range records {
			if count >= checkKeys {
				return ids, true, nil
			}
			ids, after, count = append(ids, record.ID), record.ID, count+len(record.Packed)
			if t := generations[record.Generation]; t != nil {
				found[t] = append(found[t], record.Keys()...)
			}
		}
		if len(records) < checkRecords {
			return ids, false, nil
		}
	}
	return ids, true, nil
}

// differing returns those of the keys whose rows are not equal just now.
func (a *applier) differing(ctx context.Context, keys suspects) (suspects, error) {
	found := suspects{}
	for t, some := range keys {
		slices.Sort(some)
		err := a.Pair.Keys(ctx, t.Plan, slices.Compact(some), func(d verify.Difference) error {
			found[t] = append(found[t], d.Key)
			return nil
		})
		if err != nil {
			return nil, t.failed(err)
		}
	}
	return found, nil
}

// confirm sorts keys that have just been seen to differ, with the applier standing still. A key is
// wrong if it differs at two looks and the stream, taken past both reads, has not touched it.
// It is moving if it differs at every look and is touched after each.
func (a *applier) confirm(ctx context.Context, found suspects, looks int) (wrong, moving suspects, err error) {
	wrong, moving = suspects{}, suspects{}
	still := map[*table]map[drivers.Key]bool{} // the keys that were untouched after the look before
	for look := 1; len(found) > 0; look++ {
		for t, keys := range found {
			t.watched = map[drivers.Key]bool{}
			for _, key := range keys {
				_, t.watched[key] = t.ahead[key]
			}
		}
		if err := a.untilNow(ctx); err != nil {
			return nil, nil, err
		}
		again := suspects{}
		for t := range found {
			untouched := map[drivers.Key]bool{}
			for key, touched := range t.watched {
				switch {
				case !touched && still[t][key]:
					wrong[t] = append(wrong[t], key)
				case touched && look >= looks-1:
					moving[t] = append(moving[t], key)
				default:
					again[t], untouched[key] = append(again[t], key), !touched
				}
			}
			t.watched, still[t] = nil, untouched
		}
		if found, err = a.differing(ctx, again); err != nil {
			return nil, nil, err
		}
	}
	return wrong, moving, nil
}

// requeue leaves keys that keep changing to a later check. It writes to the open transaction.
func (a *applier) requeue(ctx context.Context, moving suspects) error {
	for t, keys := range moving {
		tx, err := a.begin(ctx)
		if err == nil {
			err = tx.Suspect(ctx, t.State, keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
