package ledger

import (
	"context"
	"slices"

	"github.com/penstock-db/penstock/drivers"
)

// held is the records that a transaction has locked, by key. Nobody else can change them, so they are not read twice.
type held map[shelf]map[string]heldRecord

type heldRecord struct {
	lock   drivers.Lock
	record drivers.Record
}

func (h held) take(lock drivers.Lock, records []drivers.Record) {
	for _, record := range records {
		at := shelf{record.Migration, record.Kind}
		if h[at] == nil {
			h[at] = map[string]heldRecord{}
		}
		h[at][record.Key] = heldRecord{max(lock, h[at][record.Key].lock), record}
	}
}

func (h held) put(record drivers.Record) {
	if was, locked := h[shelf{record.Migration, record.Kind}][record.Key]; locked {
		h.take(was.lock, []drivers.Record{record})
	}
}

// answer returns the records that an ask of one kind names, if all of them are locked as it wants.
func (h held) answer(ask drivers.Ask) (records []drivers.Record, locked bool) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(ask.Keys))) {
		found := h[shelf{ask.Migration, ask.Kinds[0]}][key]
		if found.lock < ask.Lock {
			return nil, false
		}
		records = append(records, found.record)
	}
	return records, records != nil
}

// lock takes several locks in one round trip, in the order of the asks.
func (tx Tx) lock(ctx context.Context, asks ...drivers.Ask) error {
	clear(tx.ahead.read)
	answers, err := tx.Fetch(ctx, asks...)
	for i := 0; err == nil && i < len(asks); i++ {
		tx.ahead.held.take(asks[i].Lock, answers[i])
	}
	return err
}

func (k Kind[T]) locking(tx Tx, lock drivers.Lock, keys ...string) drivers.Ask {
	return drivers.Ask{Migration: tx.id, Kinds: []string{string(k)}, Keys: append([]string{}, keys...), Lock: lock}
}

// Clear implements drivers.Rows. To remove large objects it may commit, which frees every lock.
func (tx Tx) Clear(ctx context.Context, table *drivers.Table, keys drivers.Range) error {
	clear(tx.ahead.held)
	return tx.Tx.Clear(ctx, table, keys)
}
