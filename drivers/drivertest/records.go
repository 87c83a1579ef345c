package drivertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
)

// ledger is a target with the table t and the ledger's storage.
func (d Driver) ledger(t testing.TB) pair {
	p := d.copied(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	for _, create := range []bool{true, true, false} {
		if exists, err := p.Session.OpenLedger(t.Context(), create); !exists || err != nil {
			t.Fatalf("the ledger is not there: %v", err)
		}
	}
	return p
}

func record(key, value string) drivers.Record {
	return drivers.Record{Migration: "m", Kind: "k", Key: key, Value: []byte(value)}
}

func get(ctx context.Context, tx drivers.Tx, migration, key string, lock drivers.Lock) ([]byte, error) {
	answers, err := tx.Fetch(ctx, drivers.Ask{Migration: migration, Kinds: []string{"k"}, Keys: []string{key}, Lock: lock})
	if err != nil || len(answers[0]) == 0 {
		return nil, err
	}
	return answers[0][0].Value, nil
}

// sums returns those of the kinds K and k.
func (p pair) sums() (sums []drivers.Record) {
	p.t.Helper()
	must(p.t, p.write(func(tx drivers.Tx) error {
		answers, err := tx.Fetch(p.t.Context(), drivers.Ask{Migration: "m", Kinds: []string{"K", "k", "absent"}, Sum: true})
		sums = slices.SortedFunc(slices.Values(slices.Concat(answers...)), func(a, b drivers.Record) int { return strings.Compare(a.Kind, b.Kind) })
		return err
	}))
	return sums
}

func (p pair) get(migration, key string) (value []byte) {
	p.t.Helper()
	must(p.t, p.write(func(tx drivers.Tx) (err error) {
		value, err = get(p.t.Context(), tx, migration, key, drivers.Unlocked)
		return err
	}))
	return value
}

func (p pair) put(records ...drivers.Record) {
	p.t.Helper()
	must(p.t, p.write(func(tx drivers.Tx) error { return tx.Put(p.t.Context(), records...) }))
}

func (p pair) wantKeys(after string, limit int, want ...string) {
	p.t.Helper()
	var got []string
	must(p.t, p.write(func(tx drivers.Tx) error {
		answers, err := tx.Fetch(p.t.Context(), drivers.Ask{Migration: "m", Kinds: []string{"k"}, After: after, Limit: limit})
		for _, record := range slices.Concat(answers...) {
			got = append(got, record.Key)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		p.t.Errorf("after %q with a limit of %d: got %d keys, %.100q; want %d", after, limit, len(got), strings.Join(got, ","), len(want))
	}
}

func records(t *testing.T, d Driver) {
	p, ctx := d.ledger(t), t.Context()
	large, long := bytes.Repeat([]byte("\x00\xff'\\"), 1<<20), strings.Repeat("😀", 200)
	p.put(record("a", "old"), record("B", "b"), record("a ", "c"), record("A", "d"), record("_'", "e"),
		drivers.Record{Migration: "M", Kind: "k", Key: "a", Value: []byte("other")}, drivers.Record{Migration: "m", Kind: "K", Key: "z", Value: []byte("other")},
		drivers.Record{Migration: long, Kind: "k", Key: strings.Repeat("k", 128), Value: large})
	before := p.sums()
	p.put(record("a", "new"))
	if after := p.sums(); len(after) != 2 || !bytes.Equal(before[0].Value, after[0].Value) || bytes.Equal(before[1].Value, after[1].Value) {
		t.Errorf("the sums went from %q to %q when one record of k changed", before, after)
	}
	if string(p.get("m", "a")) != "new" || p.get("m", "absent") != nil || !bytes.Equal(p.get(long, strings.Repeat("k", 128)), large) {
		t.Error("Get does not return what was put")
	}
	p.wantKeys("", 0, "A", "B", "_'", "a", "a ")
	p.wantKeys("B", 2, "_'", "a")

	remove := func(keys []string) {
		must(t, p.write(func(tx drivers.Tx) error { return tx.Remove(ctx, "m", "k", keys) }))
	}
	remove([]string{})
	remove([]string{"a", "_'", "absent"})
	p.wantKeys("", 0, "A", "B", "a ")
	remove(nil)
	if p.wantKeys("", 0); string(p.get("M", "a")) != "other" {
		t.Error("Remove reached another migration")
	}

	// More than a vtgate returns at once.
	many, names := make([]drivers.Record, 12_000), make([]string, 12_000)
	for i := range many {
		names[i] = fmt.Sprintf("%06d", i)
		many[i] = record(names[i], "{}")
	}
	p.put(many...)
	p.wantKeys("", 0, names...)
	remove(names[1:])
	p.wantKeys("", 0, names[0])

	err := p.write(func(tx drivers.Tx) error {
		return errors.Join(tx.Upsert(ctx, p.table("t"), parse("1")), tx.Put(ctx, record("chunk", "done")), errStop)
	})
	if p.to.want(t, "SELECT count(*) FROM t", "0"); !errors.Is(err, errStop) || p.get("m", "chunk") != nil {
		t.Errorf("a record outlived its transaction: %v", err)
	}
	copied, err := d.Engine.OpenSource(ctx, drivers.Endpoint{Address: p.to.Address})
	must(t, err)
	defer copied.Close()
	if catalog, err := copied.Catalog(ctx); err != nil || len(catalog.Tables) != 1 {
		t.Errorf("the ledger shows in the catalog: %+v, %v", catalog.Tables, err)
	}
}

// begin starts a transaction on a session of its own.
func (p pair) begin() (drivers.Session, drivers.Tx) {
	p.t.Helper()
	session := p.connect()
	tx, err := session.Begin(p.t.Context())
	must(p.t, err)
	return session, tx
}

func lock(ctx context.Context, tx drivers.Tx, mode drivers.Lock) error {
	_, err := get(ctx, tx, "m", "head", mode)
	return err
}

func locks(t *testing.T, d Driver) {
	p, ctx := d.ledger(t), t.Context()
	p.put(record("head", "1"))

	_, reader := p.begin()
	must(t, lock(ctx, reader, drivers.Unlocked))
	p.put(record("head", "2"))
	if value, err := get(ctx, reader, "m", "head", drivers.Unlocked); string(value) != "2" {
		t.Errorf("an open transaction reads %q, and not the latest commit: %v", value, err)
	}

	_, other := p.begin()
	must(t, errors.Join(lock(ctx, reader, drivers.Shared), lock(ctx, other, drivers.Shared), other.Commit(ctx), other.Rollback(ctx)))
	blocked, writer := p.begin()
	id := blocked.ID()
	logtest.Blocks(t, "an exclusive lock", func(ctx context.Context) error { return lock(ctx, writer, drivers.Exclusive) })
	must(t, errors.Join(p.Target.End(ctx, id), reader.Rollback(ctx)))

	_, first := p.begin()
	_, second := p.begin()
	if won, err := first.Claim(ctx, record("chunk", "first")); !won {
		t.Fatalf("the first claim failed: %v", err)
	}
	committed := make(chan error, 1)
	go func() { committed <- first.Commit(ctx) }()
	won, err := second.Claim(ctx, record("chunk", "second"))
	must(t, errors.Join(err, <-committed, second.Put(ctx, record("after", "1")), second.Commit(ctx)))
	if won || string(p.get("m", "chunk")) != "first" || p.get("m", "after") == nil {
		t.Error("the second claim won, or spoiled its transaction")
	}
}

// swaps wants a change of a record that was read earlier to wait for whoever holds that, and to see what they commit.
func swaps(t *testing.T, d Driver) {
	p, ctx := d.ledger(t), t.Context()
	const first = "\x00'\\a"
	p.put(record("head", first))
	session := p.connect()
	want := func(what string, written bool) func(bool, error) {
		return func(got bool, err error) {
			t.Helper()
			if got != written || err != nil {
				t.Errorf("%s gave %t, %v", what, got, err)
			}
		}
	}
	for _, other := range []string{strings.ToUpper(first), first + " "} {
		want("Replace of another value", false)(session.Replace(ctx, record("head", other), []byte("2")))
		want("ClaimWhile with another value", false)(session.ClaimWhile(ctx, record("head", other), record("writer", "early")))
	}
	want("Replace", true)(session.Replace(ctx, record("head", first), []byte("2")))
	claimed, err := session.ClaimWhile(ctx, record("head", "2"), record("writer", "first"))
	if must(t, err); !claimed && d.CannotKill {
		p.put(record("writer", "first"))
	}
	want("a second ClaimWhile", false)(session.ClaimWhile(ctx, record("head", "2"), record("writer", "second")))

	for _, swap := range []func(drivers.Record) (bool, error){
		func(seen drivers.Record) (bool, error) { return session.Replace(ctx, seen, []byte("late")) },
		func(seen drivers.Record) (bool, error) { return session.ClaimWhile(ctx, seen, record("late", "1")) },
	} {
		seen := record("head", string(p.get("m", "head")))
		_, holder := p.begin()
		must(t, errors.Join(lock(ctx, holder, drivers.Exclusive), holder.Put(ctx, record("head", string(seen.Value)+"+"))))
		committed := make(chan error, 1)
		time.AfterFunc(100*time.Millisecond, func() { committed <- holder.Commit(ctx) })
		want("a swap beside a writer", false)(swap(seen))
		must(t, <-committed)
	}
	if string(p.get("m", "head")) != "2++" || string(p.get("m", "writer")) != "first" || p.get("m", "late") != nil {
		t.Error("the records are not those that were said to be written")
	}
}

// end wants a session that was ended or closed to leave no lock and no row, and never to write again.
func end(t *testing.T, d Driver) {
	p, ctx := d.ledger(t), t.Context()
	p.put(record("head", "1"))
	hold := func() (drivers.Session, drivers.Tx) {
		session, tx := p.begin()
		must(t, errors.Join(tx.Upsert(ctx, p.table("t"), parse("1")), lock(ctx, tx, drivers.Exclusive)))
		return session, tx
	}
	closed, _ := hold()
	must(t, closed.Close())

	frozen, tx := hold()
	id := frozen.ID()
	must(t, p.Target.End(ctx, id))
	if !d.CannotKill {
		p.put(record("head", "2"))
	}
	if err := tx.Commit(ctx); !drivers.IsTransient(err) {
		t.Errorf("a commit on an ended session gave %v", err)
	}
	p.put(record("head", "3"))
	if _, err := frozen.Begin(ctx); err == nil {
		t.Error("an ended session came back")
	}
	p.to.want(t, "SELECT count(*) FROM t", "0")

	must(t, frozen.Close())
	later, tx := hold()
	if later.ID() == id {
		t.Errorf("two sessions are both %s", id)
	}
	must(t, errors.Join(p.Target.End(ctx, id), tx.Commit(ctx)))
	p.to.want(t, "SELECT count(*) FROM t", "1")
}
