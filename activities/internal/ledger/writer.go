package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/penstock-db/penstock/drivers"
)

// A frozen process keeps its locks, and may wake at any time. So each writer records its
// connection, and whoever takes over ends that connection first.
type enlisted struct {
	Role    string `json:"role"`
	Session string `json:"session"`
}

var writers = Working[enlisted]("writer")

// Writer is a recorded connection with the right to write during one epoch.
type Writer struct {
	drivers.Session
	ledger *Ledger
	role   string
	epoch  int64
}

// Roll is the head and the recorded writers, as one read found them. The zero Roll has read nothing.
type Roll struct {
	Head    Head
	writers []enlisted
}

// WantRoll is what Tx.Roll needs.
var WantRoll = []Want{heads.All(), writers.All()}

// Roll reads it.
func (tx Tx) Roll(ctx context.Context) (roll Roll, err error) {
	tx.Expect(WantRoll...)
	if roll.Head, err = tx.Head(ctx, drivers.Unlocked); err == nil {
		roll.writers, err = writers.List(ctx, tx, "", 0)
	}
	return roll, err
}

// sessions returns that of the writer in the role, if there is one.
func (r Roll) sessions(role string) (ids []string) {
	for _, writer := range r.writers {
		if writer.Role == role {
			ids = append(ids, writer.Session)
		}
	}
	return ids
}

// Enlist ends the last writer in the role, and records a new one for the epoch.
func (l *Ledger) Enlist(ctx context.Context, role string, epoch int64) (*Writer, error) {
	return l.EnlistFrom(ctx, Roll{}, role, epoch, nil)
}

// EnlistFrom is Enlist, in one round trip while the ledger is as it was seen. may, unless it is nil, must also accept the head.
func (l *Ledger) EnlistFrom(ctx context.Context, seen Roll, role string, epoch int64, may func(Head) error) (*Writer, error) {
	session, err := l.target.Connect(ctx)
	if err != nil {
		return nil, err
	}
	w := &Writer{Session: session, ledger: l, role: role, epoch: epoch}
	err = w.enlist(ctx, seen, func(head Head) error {
		if head.Epoch != epoch {
			return ErrSuperseded
		} else if may != nil {
			return may(head)
		}
		return nil
	})
	if err != nil {
		_ = session.Close()
		return nil, err
	}
	return w, nil
}

func (w *Writer) enlist(ctx context.Context, seen Roll, may func(Head) error) error {
	if done, err := w.claim(ctx, seen, may); done || err != nil {
		return err
	}
	// The last writer may be frozen with a lock, so it is ended before any is asked for.
	err := w.ledger.on(ctx, w.Session, func(tx Tx) (err error) {
		seen, err = tx.Roll(ctx)
		return cmp.Or(err, may(seen.Head))
	})
	if err != nil {
		return err
	}
	if done, err := w.claim(ctx, seen, may); done || err != nil {
		return err
	}
	if err := w.ledger.target.End(ctx, seen.sessions(w.role)...); err != nil {
		return err
	}
	return w.ledger.on(ctx, w.Session, func(tx Tx) error {
		head, err := tx.Head(ctx, drivers.Shared)
		if err = cmp.Or(err, may(head)); err != nil {
			return err
		}
		return writers.Put(ctx, tx, w.role, enlisted{Role: w.role, Session: w.ID()})
	})
}

// claim records the writer if its role is vacant, and the head is still as it was seen.
func (w *Writer) claim(ctx context.Context, seen Roll, may func(Head) error) (bool, error) {
	if vacant := seen.Head.Format != 0 && seen.sessions(w.role) == nil && may(seen.Head) == nil; !vacant {
		return false, nil
	}
	head, err := w.ledger.record(seen.Head)
	value, unwritten := json.Marshal(enlisted{Role: w.role, Session: w.ID()})
	if err = cmp.Or(err, unwritten); err != nil {
		return false, err
	}
	return w.ClaimWhile(ctx, head, drivers.Record{Migration: w.ledger.id, Kind: string(writers), Key: w.role, Value: value})
}

// Check holds the head, shared, until the transaction ends, and fails if the writer may not commit.
func (w *Writer) Check(ctx context.Context, tx Tx) (Head, error) {
	head, err := tx.Head(ctx, drivers.Shared)
	if err == nil && head.Epoch != w.epoch {
		err = ErrSuperseded
	}
	return head, err
}

// Open begins a transaction on the writer's connection. The caller must Check it before it commits.
func (w *Writer) Open(ctx context.Context) (Tx, error) {
	return w.ledger.begin(ctx, w.Session)
}

// Do runs work in a transaction that commits only while the writer's epoch lasts.
func (w *Writer) Do(ctx context.Context, work func(Tx) error) error {
	return w.ledger.on(ctx, w.Session, func(tx Tx) error {
		if err := work(tx); err != nil {
			return err
		}
		_, err := w.Check(ctx, tx)
		return err
	})
}

// Change is Ledger.Change while the writer's epoch lasts.
func (w *Writer) Change(ctx context.Context, change func(Tx, *Head) error, wants ...Want) error {
	return w.ledger.on(ctx, w.Session, changing(ctx, func(tx Tx, head *Head) error {
		if head.Epoch != w.epoch {
			return ErrSuperseded
		}
		return change(tx, head)
	}), wants...)
}

// Leave removes the writer's record with the transaction, which must be its last.
func (w *Writer) Leave(ctx context.Context, tx Tx) error { return writers.Remove(ctx, tx, w.role) }

// Release closes the connection. What it committed stays, so there is nothing to report.
func (w *Writer) Release() { _ = w.Close() }

// Writers counts the recorded writers whose role starts with prefix.
func (tx Tx) Writers(ctx context.Context, prefix string) (int, error) {
	all, err := writers.List(ctx, tx, "", 0)
	count := 0
	for _, writer := range all {
		if strings.HasPrefix(writer.Role, prefix) {
			count++
		}
	}
	return count, err
}

// TakeOver starts a new epoch if change agrees, and returns the new head. When it returns,
// every earlier writer's connection is gone, so the head is a whole Roll.
func (l *Ledger) TakeOver(ctx context.Context, change func(Tx, *Head) error, wants ...Want) (Head, error) {
	return l.TakeOverIf(ctx, func(Head) error { return nil }, change, wants...)
}

// TakeOverIf is TakeOver, which ends nobody if may fails on the head.
func (l *Ledger) TakeOverIf(ctx context.Context, may func(Head) error, change func(Tx, *Head) error, wants ...Want) (Head, error) {
	seen, err := Read(ctx, l, Tx.Roll)
	if err = cmp.Or(err, may(seen.Head)); err != nil {
		return Head{}, err
	}
	// The first round frees the head's lock, which is asked for meanwhile. The second meets those who have enlisted since.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first := make(chan error, 1)
	go func() {
		err := l.end(ctx, seen.writers)
		if first <- err; err != nil {
			cancel()
		}
	}()
	ended := sync.OnceValue(func() error { return <-first })
	var taken Head
	err = l.Change(ctx, func(tx Tx, head *Head) error {
		all, err := writers.List(ctx, tx, "", 0)
		if err = cmp.Or(err, ended()); err != nil {
			return err
		}
		roles := make([]string, len(all))
		for i, writer := range all {
			roles[i] = writer.Role
		}
		if err := l.end(ctx, slices.DeleteFunc(all, func(w enlisted) bool { return slices.Contains(seen.writers, w) })); err != nil {
			return err
		}
		head.Epoch++
		if err := change(tx, head); err != nil {
			return err
		}
		taken = *head
		return writers.Remove(ctx, tx, roles...)
	}, append(slices.Clip(wants), writers.All())...)
	return taken, cmp.Or(ended(), err)
}

func (l *Ledger) end(ctx context.Context, all []enlisted) error {
	sessions := make([]string, len(all))
	for i, writer := range all {
		sessions[i] = writer.Session
	}
	return l.target.End(ctx, sessions...)
}
