package activities

import (
	"cmp"
	"context"
	"slices"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/penstock-db/penstock/activities/internal/cutover"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/load"
	"github.com/penstock-db/penstock/activities/spec"
)

// The steps that serve an operator.
const (
	// Progress returns the status as a history may hold it.
	Progress Step[None, spec.Status] = "penstock.Progress"
	Enter    Step[spec.Phase, None]  = "penstock.Enter"
	Block    Step[Blocked, None]     = "penstock.Block"
	Replay   Step[spec.Replay, None] = "penstock.Replay"
	Pause    Step[None, None]        = "penstock.Pause"
	// Throttle saves the spec's cap on rows.
	Throttle Step[None, None] = "penstock.Throttle"
	Abort    Step[None, None] = "penstock.Abort"
	// Cleanup returns the final status.
	Cleanup Step[None, spec.Status] = "penstock.Cleanup"
)

// Blocked is why a migration waits.
type Blocked struct {
	Text       string `json:"text"`
	Unverified bool   `json:"unverified,omitempty"`
}

func (a *Activities) registerControl(r worker.ActivityRegistry) {
	register(a, r, Progress, a.progress)
	register(a, r, Enter, a.enter)
	register(a, r, Block, a.block)
	register(a, r, Replay, a.replay)
	register(a, r, Pause, a.pause)
	register(a, r, Throttle, a.throttle)
	register(a, r, Abort, a.plain(func(j load.Job, ctx context.Context) error { return cutover.Abort(ctx, j) }))
	register(a, r, Cleanup, func(ctx context.Context, job Job, _ None) (spec.Status, error) {
		if _, err := a.plain(load.Job.Cleanup)(ctx, job, None{}); err != nil {
			return spec.Status{}, err
		}
		return a.progress(ctx, job, None{})
	})
}

// progress keeps the tables that most need looking at, and the first of each other list.
func (a *Activities) progress(ctx context.Context, job Job, _ None) (spec.Status, error) {
	status, _, err := a.status(ctx, job, false)
	left := func(t spec.TableStatus) int { return t.Chunks.Total - t.Chunks.Done }
	slices.SortStableFunc(status.Tables, func(x, y spec.TableStatus) int {
		return cmp.Or(y.Chunks.Failed-x.Chunks.Failed, left(y)-left(x), cmp.Compare(y.RowsCopied, x.RowsCopied))
	})
	status.Tables = status.Tables[:min(len(status.Tables), spec.MaxQueryTables)]
	status.FailedChunks = status.FailedChunks[:min(len(status.FailedChunks), spec.MaxQueryTables)]
	status.Notes = status.Notes[:min(len(status.Notes), spec.MaxQueryTables)]
	if status.Fence != nil && len(status.Fence.Lift) > spec.MaxQueryTables {
		status.Fence.Lift = nil // a part of them would mislead
	}
	metrics := activity.GetMetricsHandler(ctx).WithTags(map[string]string{"migration": job.ID})
	metrics.Gauge("penstock_lag_seconds").Update(status.LagSeconds)
	metrics.Gauge("penstock_lag_bytes").Update(float64(status.LagBytes))
	metrics.Gauge("penstock_log_held_bytes").Update(float64(status.LogHeldBytes))
	return status, err
}

// started returns the migration's ledger, or nil if it has yet to write one.
func (a *Activities) started(ctx context.Context, job Job) (*ledger.Ledger, error) {
	l, err := a.ledger(ctx, job)
	if err != nil {
		return nil, err
	}
	if _, found, err := l.Head(ctx); err != nil || !found {
		return nil, err
	}
	return l, nil
}

func (a *Activities) enter(ctx context.Context, job Job, phase spec.Phase) (None, error) {
	l, err := a.started(ctx, job)
	if l == nil {
		return None{}, err
	}
	return None{}, l.Enter(ctx, phase)
}

// block saves why the migration waits, with the key and the value that the history does not have.
func (a *Activities) block(ctx context.Context, job Job, blocked Blocked) (None, error) {
	l, err := a.started(ctx, job)
	if l == nil {
		return None{}, err
	}
	_, err = l.TakeOver(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		if head.Phase.Ended() {
			return nil
		}
		head.Blocked, head.Unverified, head.Planned = blocked.Text, blocked.Unverified, 0
		trouble, err := tx.Trouble(ctx)
		if trouble.Text == blocked.Text && trouble.Full != "" {
			head.Blocked = trouble.Full
		}
		return err
	})
	return None{}, err
}

func (a *Activities) replay(ctx context.Context, job Job, request spec.Replay) (None, error) {
	j, err := a.connect(ctx, job)
	if err == nil {
		err = j.Replay(ctx, request)
	}
	return None{}, err
}

func (a *Activities) pause(ctx context.Context, job Job, _ None) (None, error) {
	l, err := a.started(ctx, job)
	if l == nil {
		return None{}, err
	}
	_, err = l.TakeOver(ctx, func(_ ledger.Tx, head *ledger.Head) error {
		head.Paused = !head.Sealed && !head.Phase.Ended()
		return nil
	})
	return None{}, err
}

func (a *Activities) throttle(ctx context.Context, job Job, _ None) (None, error) {
	l, err := a.started(ctx, job)
	if l == nil {
		return None{}, err
	}
	return None{}, l.Change(ctx, func(_ ledger.Tx, head *ledger.Head) error {
		head.RowsPerSecond = job.Spec.RowsPerSecond
		return nil
	})
}
