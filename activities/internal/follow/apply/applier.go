// Package apply writes a source's changes to the target, in whole source transactions.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/penstock-db/penstock/activities/internal/follow/batch"
	"github.com/penstock-db/penstock/activities/internal/follow/cascade"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/drivers"
)

// Applier is the one writer of rows once the load has ended. It is for one goroutine.
type Applier struct {
	Batch *batch.Batch
	Keys  *cascade.Keys
	// Head is the ledger's, as of the last commit. Progress is where the open transaction has got to.
	Head     ledger.Head
	Progress ledger.Progress
	// Behind says that the last batch left events waiting. Busy is set while there is other work than to wait for one.
	Behind, Busy bool
	// Evicted counts the rows that were deleted because they held another's unique value.
	Evicted int
	// OnWritten is told, within the transaction, of the keys whose rows are written.
	OnWritten func(ctx context.Context, tx ledger.Tx, t *batch.Table, keys []drivers.Key) error

	m      *migration.Migration
	log    drivers.Log
	writer *ledger.Writer
	feed   feed
	stop   func()
	tx     *ledger.Tx
	// saved is the position of the last commit, and savedStates what the ledger says of each table.
	saved       atomic.Pointer[drivers.Position]
	savedStates []ledger.State
	// restart is the position up to which rows that an earlier applier refreshed may be newer than the stream.
	restart drivers.Position
	// exact is set during UntilExactly, and overshot if that fails.
	exact    stop
	overshot bool
	// noticed is when the head was last read for a cutover, and expectant says that one was on its way to the gate.
	noticed   time.Time
	expectant bool
	// waiting is the progress of the tables that this applier leaves out, if it runs beside a load.
	waiting *ledger.Progress
}

// Start starts the stream. head is that of a takeover.
func Start(ctx context.Context, m *migration.Migration, head ledger.Head) (*Applier, error) {
	a := &Applier{m: m, log: m.Log(), Head: head}
	var stored []ledger.Table
	err := m.Ledger.Do(ctx, func(tx ledger.Tx) (err error) {
		stored, a.Progress, err = read(ctx, tx)
		return err
	})
	if err == nil && a.Progress.Ahead != "" {
		err = m.Change(ctx, func(tx ledger.Tx, now *ledger.Head) error {
			if now.Epoch != head.Epoch {
				return ledger.ErrSuperseded
			}
			return a.rejoin(ctx, tx, stored)
		})
	}
	if err == nil && a.Progress.Horizon == "" {
		a.Progress.Horizon, err = a.log.Mark(ctx, head.Owner)
	}
	if err == nil {
		a.writer, err = m.Ledger.EnlistFrom(ctx, ledger.Roll{Head: head}, "applier", head.Epoch, nil)
	}
	if err != nil {
		return nil, err
	}
	return a, a.follow(ctx, stored)
}

func read(ctx context.Context, tx ledger.Tx) ([]ledger.Table, ledger.Progress, error) {
	tx.Expect(ledger.WantProgress)
	tables, err := tx.Tables(ctx)
	if err != nil {
		return nil, ledger.Progress{}, err
	}
	progress, err := tx.Progress(ctx)
	return tables, progress, err
}

// follow starts the stream of the tables. If it fails, the applier is closed.
func (a *Applier) follow(ctx context.Context, tables []ledger.Table) (err error) {
	if a.Batch, err = batch.New(tables, a.m.Secret); err != nil {
		a.writer.Release()
		return err
	}
	a.saved.Store(new(a.record().Position))
	a.Keys, a.restart = cascade.New(a.Batch, a, a.Head.Unordered), a.Progress.Refreshed
	a.Batch.BeforeHorizon, a.Batch.Restarted = true, true
	a.passed()
	request := drivers.StreamRequest{Owner: a.Head.Owner, From: a.Progress.Position, Saved: func() drivers.Position { return *a.saved.Load() }}
	for _, t := range a.Batch.Tables {
		request.Tables = append(request.Tables, drivers.Followed{Table: &t.Plan.From, Since: t.Since, Skim: t.Skims()})
		a.savedStates = append(a.savedStates, t.State)
	}
	for i, t := range a.Batch.Tables {
		if a.savedStates[i].NeedsRepair { // the changes that it missed had cascades too
			a.Keys.MarkForRepair(t)
		}
	}
	a.stop = a.feed.start(ctx, a.log, request)
	return nil
}

// Close ends the stream, and rolls back what is not committed.
func (a *Applier) Close() {
	a.stop()
	a.writer.Release()
}

// Reached reports whether the open transaction has got to a position.
func (a *Applier) Reached(mark drivers.Position) bool {
	return mark == "" || a.log.Reached(a.Progress.Position, mark)
}

// passed notes which horizons the stream has left behind.
func (a *Applier) passed() {
	a.Batch.BeforeHorizon = a.Batch.BeforeHorizon && !a.Reached(a.Progress.Horizon)
	a.Batch.Restarted = a.Batch.Restarted && !a.Reached(a.restart)
}

// Hurried reports whether a cutover is waiting for every commit.
func (a *Applier) Hurried() bool { return a.Head.Attempt.Open }

// Until applies changes up to a position, and commits.
func (a *Applier) Until(ctx context.Context, mark drivers.Position) error {
	for !a.Reached(mark) {
		if err := a.Next(ctx, mark); err != nil {
			return err
		}
	}
	return nil
}

// UntilNow applies all that the source has committed so far.
func (a *Applier) UntilNow(ctx context.Context) error {
	now, err := a.log.Mark(ctx, a.Head.Owner)
	if err != nil {
		return err
	}
	return a.Until(ctx, now)
}

// Begin returns the open transaction, or opens one.
func (a *Applier) Begin(ctx context.Context) (ledger.Tx, error) {
	if a.tx == nil {
		tx, err := a.writer.Open(ctx)
		if err != nil {
			return tx, err
		}
		a.tx = &tx
	}
	return *a.tx, nil
}

// Explain turns the applier's failure into what the migration should do next. A change that
// cannot be applied stays in the log whatever the operator corrects, so its table is marked for
// a reload, which skips it.
func (a *Applier) Explain(ctx context.Context, err error) error {
	if broken, found := errors.AsType[cascade.BrokenError](err); found {
		a.writer.Release()
		return cmp.Or(a.markStale(ctx, "a row may have no parent", false, broken.Child), error(&migration.StaleError{Reason: broken.Error()}))
	}
	if reload, found := errors.AsType[ReloadError](err); found {
		a.writer.Release()
		return cmp.Or(a.markStale(ctx, reload.Reason, false, reload.Table), error(&migration.StaleError{Reason: reload.Error()}))
	}
	refusal := migration.Permanent(ctx, err)
	if refusal == nil {
		return err
	}
	a.writer.Release() // its transaction may hold locks
	var t *batch.Table
	if blamed, found := errors.AsType[*batch.Error](err); found {
		t = blamed.Table
	} else if at := slices.IndexFunc(a.Batch.Tables, func(t *batch.Table) bool { return t.Name == refusal.Table }); at >= 0 {
		t, err = a.Batch.Tables[at], a.Batch.Tables[at].Plan.Guard(err)
	}
	changed := a.m.CheckSchema(ctx, a.Head)
	if _, altered := errors.AsType[*migration.StaleError](changed); t != nil {
		if err := a.markStale(ctx, "a change could not be applied", altered && a.m.Spec.AltersInPlace(), t); err != nil {
			return err
		}
	}
	if changed != nil && migration.Permanent(ctx, changed) == nil {
		return changed
	}
	if t != nil && refusal.Conflict && t.Constrained && !t.Plan.HasOwnUniqueRule() {
		// A row that was read afresh can be newer than its neighbours. A reload has no such rule until it has caught up.
		return &migration.StaleError{Reason: t.Name + " is loaded again, as a change met a unique value that had yet to move."}
	}
	return err
}

// markStale has the tables loaded again or, if a statement on the source has altered them, perhaps mended.
func (a *Applier) markStale(ctx context.Context, reason string, altered bool, tables ...*batch.Table) error {
	return a.m.Ledger.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Epoch != a.Head.Epoch {
			return ledger.ErrSuperseded
		}
		var err error
		for _, t := range tables {
			head.Dirty = true
			err = cmp.Or(err, tx.ChangeState(ctx, t.State, func(s *ledger.State) { s.Stale, s.Altered = reason, altered }))
		}
		return err
	})
}
