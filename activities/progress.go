package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/penstock-db/penstock/activities/internal/lifecycle"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Progress returns the status as a history may hold it, once there is news. Until then its heartbeats carry it.
const Progress Step[Wait, spec.Status] = spec.ActivityProgress

// Wait says what is news: any status if there is no Last, else another state, or other figures once Patience has passed.
type Wait struct {
	Last     *spec.Status  `json:"last,omitempty"`
	Patience time.Duration `json:"patience,omitempty"`
}

const (
	readInterval = time.Second
	readTimeout  = 5 * time.Second
)

func (a *Activities) status(ctx context.Context, job Job, details bool) (spec.Status, bool, error) {
	job = job.forward()
	status, found, err := a.legStatus(ctx, job, details)
	if err != nil || !status.Phase.Back() {
		return status, found, err
	}
	leg, _, err := a.current(ctx, job)
	var back spec.Status
	if err == nil && leg.from != nil {
		if back, _, err = a.legStatus(ctx, leg, details); err == nil {
			status = lifecycle.BackStatus(status, back)
		}
	} else if err == nil {
		// A rollback may have ended since.
		if status, found, err = a.legStatus(ctx, job, details); err != nil || !status.Phase.Back() {
			return status, found, err
		}
	}
	if err != nil {
		status.Retrying, status.Epoch = Shorten("The way back cannot be read on the source: "+err.Error()), 0
	}
	if standing, open, err := a.measureWayBack(ctx, job); open && err == nil {
		status.LogHeldBytes, status.Warnings = standing.Held, append(status.Warnings, standing.Warnings()...)
	}
	return status, true, nil
}

func (a *Activities) legStatus(ctx context.Context, job Job, details bool) (status spec.Status, found bool, err error) {
	target, err := a.target(ctx, &job)
	if err == nil {
		job.Target.Server = serverOf(target.Server()) // the job has learnt its TLS
		l := migration.Ledger(target, job.ID, job.from != nil).Keeping(&a.records)
		status, found, err = lifecycle.Status(ctx, l, func(ctx context.Context) (drivers.Source, error) {
			m, err := a.open(ctx, job)
			if err != nil {
				return nil, err
			}
			return m.Source, nil
		}, details)
	}
	if !found {
		status = spec.Status{ID: job.ID, Phase: spec.PhasePlanning, Tables: []spec.TableStatus{}}
	}
	return status, found, err
}

func (a *Activities) summary(ctx context.Context, job Job) (spec.Status, error) {
	status, _, err := a.status(ctx, job, false)
	if err == nil {
		metrics(ctx, job.ID).Gauge("penstock_lag_seconds").Update(status.LagSeconds)
		metrics(ctx, job.ID).Gauge("penstock_lag_bytes").Update(float64(status.LagBytes))
		metrics(ctx, job.ID).Gauge("penstock_log_held_bytes").Update(float64(status.LogHeldBytes))
	}
	return lifecycle.Summary(status), err
}

func (a *Activities) progress(ctx context.Context, job Job, wait Wait) (spec.Status, error) {
	if wait.Last == nil {
		return a.summary(ctx, job)
	}
	status, start := *wait.Last, time.Now()
	for read := start; ctx.Err() == nil; {
		brief, cancel := context.WithTimeout(ctx, readTimeout)
		fresh, err := a.summary(brief, job)
		if cancel(); err == nil {
			status = fresh
		} else if status.Retrying = Shorten("The ledger cannot be read: " + err.Error()); status.Owner != "" && !status.Cutover.IsSealed() {
			status.LagSeconds += time.Since(read).Round(10 * time.Millisecond).Seconds() // nothing shows that the stream moves
		}
		read = time.Now()
		if state, figures := lifecycle.Moved(*wait.Last, status); state || figures && time.Since(start) >= wait.Patience {
			return status, nil
		}
		activity.RecordHeartbeat(ctx, status)
		select {
		case <-time.After(readInterval):
		case <-ctx.Done():
		}
	}
	return status, ctx.Err()
}
