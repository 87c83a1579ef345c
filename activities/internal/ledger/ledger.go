// Package ledger keeps a migration's plan and progress in its target. Temporal decides what runs
// next; the ledger makes running it twice harmless, because rows and progress commit together.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/drivers"
)

// Format is the version of the records. A ledger of a later one is refused.
const Format = 1

// Ledger is one migration's records. It is safe for concurrent use.
type Ledger struct {
	target drivers.Target
	id     string
	cache  *Cache
}

// New returns the ledger of the migration, which need not exist yet.
func New(target drivers.Target, id string) *Ledger { return &Ledger{target: target, id: id} }

// Keeping returns the ledger with a cache.
func (l *Ledger) Keeping(cache *Cache) *Ledger {
	return &Ledger{target: l.target, id: l.id, cache: cache}
}

// Exists reports whether the target has storage for ledgers.
func (l *Ledger) Exists(ctx context.Context) (bool, error) { return l.open(ctx, false) }

func (l *Ledger) open(ctx context.Context, create bool) (bool, error) {
	session, err := l.target.Connect(ctx)
	if err != nil {
		return false, err
	}
	exists, err := session.OpenLedger(ctx, create)
	return exists, errors.Join(err, session.Close())
}

// Tx is a target transaction, with the migration's records at hand.
type Tx struct {
	drivers.Tx
	id    string
	ahead *ahead
}

func (l *Ledger) begin(ctx context.Context, session drivers.Session) (Tx, error) {
	begun, err := session.Begin(ctx)
	return Tx{Tx: begun, id: l.id, ahead: &ahead{
		read: map[shelf]lot{}, held: held{}, cache: l.cache, server: l.target.Server().Exact(),
	}}, err
}

// of returns the transaction with another migration's records at hand.
func (tx Tx) of(id string) Tx { tx.id = id; return tx }

// Do runs work in a transaction of its own, and commits if it succeeds. wants are as for Expect.
func (l *Ledger) Do(ctx context.Context, work func(Tx) error, wants ...Want) error {
	session, err := l.target.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }() // the commit has decided the outcome
	return l.on(ctx, session, work, wants...)
}

func (l *Ledger) on(ctx context.Context, session drivers.Session, work func(Tx) error, wants ...Want) error {
	tx, err := l.begin(ctx, session)
	if err != nil {
		return err
	}
	tx.Expect(wants...)
	if err := work(tx); err != nil {
		_ = tx.Rollback(ctx) // a connection that cannot roll back is closed, which does
		return err
	}
	return tx.Commit(ctx)
}

// Read returns what read finds, in a transaction of its own.
func Read[T any](ctx context.Context, l *Ledger, read func(Tx, context.Context) (T, error)) (T, error) {
	var value T
	err := l.Do(ctx, func(tx Tx) (err error) {
		value, err = read(tx, ctx)
		return err
	})
	return value, err
}

// Kind is a kind of record, whose values are the JSON of a T.
type Kind[T any] string

// Get returns the record, and whether it exists.
func (k Kind[T]) Get(ctx context.Context, tx Tx, key string, lock drivers.Lock) (T, bool, error) {
	values, err := k.read(ctx, tx, drivers.Ask{Keys: []string{key}, Lock: lock})
	if len(values) == 0 {
		return *new(T), false, err
	}
	return values[0], true, nil
}

// Each returns a value for each key, which is zero where there is no record.
func (k Kind[T]) Each(ctx context.Context, tx Tx, keys []string) ([]T, error) {
	records, err := tx.ask(ctx, string(k), drivers.Ask{Keys: keys})
	values := make([]T, len(keys))
	for _, record := range records {
		err = cmp.Or(err, k.decode(record.Value, &values[slices.Index(keys, record.Key)]))
	}
	return values, err
}

// single returns the one record of its kind, which is zero if it was never put.
func (k Kind[T]) single(ctx context.Context, tx Tx) (T, error) {
	value, _, err := k.Get(ctx, tx, only, drivers.Unlocked)
	return value, err
}

// List returns the records with keys above after, in key order; all of them if limit is zero.
func (k Kind[T]) List(ctx context.Context, tx Tx, after string, limit int) ([]T, error) {
	return k.read(ctx, tx, drivers.Ask{After: after, Limit: limit})
}

func (k Kind[T]) read(ctx context.Context, tx Tx, ask drivers.Ask) ([]T, error) {
	records, err := tx.ask(ctx, string(k), ask)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(records))
	for i, record := range records {
		if err := k.decode(record.Value, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Put inserts or replaces a record.
func (k Kind[T]) Put(ctx context.Context, tx Tx, key string, value T) error {
	return k.PutAll(ctx, tx, []T{value}, func(T) string { return key })
}

// PutAll inserts or replaces a record for each value.
func (k Kind[T]) PutAll(ctx context.Context, tx Tx, values []T, key func(T) string) error {
	if len(values) == 0 {
		return nil
	}
	records := make([]drivers.Record, len(values))
	for i, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		records[i] = drivers.Record{Migration: tx.id, Kind: string(k), Key: key(value), Value: encoded}
	}
	return tx.Put(ctx, records...)
}

// Remove deletes the records with these keys.
func (k Kind[T]) Remove(ctx context.Context, tx Tx, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	return tx.Remove(ctx, tx.id, string(k), keys)
}

// Clear deletes all records of the kind.
func (k Kind[T]) Clear(ctx context.Context, tx Tx) error {
	return tx.Remove(ctx, tx.id, string(k), nil)
}

func (k Kind[T]) decode(encoded []byte, value *T) error {
	if json.Unmarshal(encoded, value) != nil {
		return &drivers.Refusal{
			Cause:  fmt.Sprintf("A %q record of the ledger cannot be read.", string(k)),
			Remedy: "Use the penstock that started this migration, or a later one.",
		}
	}
	return nil
}

// Number is the key of a numbered record. Keys sort as their numbers do.
func Number(n int) string { return fmt.Sprintf("%010d", n) }

// working lists the kinds that Reduce removes.
var working []string

// Working declares a kind of record that is of no use once the migration has ended.
func Working[T any](kind string) Kind[T] {
	working = append(working, kind)
	return Kind[T](kind)
}

// Reduce removes every record but the head.
func (tx Tx) Reduce(ctx context.Context) error {
	tx.ahead.cache.forget(tx.ahead.server, tx.id)
	for _, kind := range working {
		if err := tx.Remove(ctx, tx.id, kind, nil); err != nil {
			return err
		}
	}
	return nil
}
