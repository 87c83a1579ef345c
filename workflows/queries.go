package workflows

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/penstock-db/penstock/activities"
	"github.com/penstock-db/penstock/activities/spec"
)

// Ledgers makes the one read, limited in time, that a query's handler may make. Nothing else in a workflow may use it.
type Ledgers interface {
	Reading(activities.Job) (spec.Status, error)
	Rows(activities.Job, activities.Verification) ([]spec.Row, error)
}

// queries has the workflows whose queries read a ledger.
type queries struct{ ledgers Ledgers }

const rowsDescription = "The rows that are refused or that differ: table, key, column and cause."

func (q queries) serveRows(ctx workflow.Context, job *activities.Job, v activities.Verification) error {
	return workflow.SetQueryHandlerWithOptions(ctx, spec.QueryRows, func() ([]spec.Row, error) { return q.rows(*job, v) },
		workflow.QueryHandlerOptions{Description: rowsDescription})
}

func (q queries) rows(job activities.Job, v activities.Verification) ([]spec.Row, error) {
	found, err := q.ledgers.Rows(job, v)
	rows := []spec.Row{}
	for _, row := range found[:min(len(found), spec.MaxQueryRows)] {
		row.Remedy, row.Detail = inKeys(job.ID, row.Remedy), activities.Shorten(row.Detail)
		rows = append(rows, row)
	}
	return rows, err
}

// errHandingOver keeps a read from making the pause longer, since the workflow stands still for it.
var errHandingOver = errors.New("the writes are being handed over, and the ledger is not read meanwhile: use the query status")

func (q queries) serveMigration(ctx workflow.Context, m *migration) error {
	handingOver := func() bool { return m.cutovers.attempting || m.sealed && len(m.cutovers.waiting) > 0 }
	rows := func() ([]spec.Row, error) {
		if handingOver() {
			return nil, errHandingOver
		}
		return q.rows(m.job, activities.Verification{})
	}
	progress := func() (spec.Progress, error) {
		if handingOver() {
			return spec.Progress{}, errHandingOver
		}
		reading, err := q.ledgers.Reading(m.job)
		s := m.status().SinceSeal().With(reading)
		return spec.Progress{
			State: s.State(), RowsCopied: s.RowsCopied, RowsEstimated: s.RowsEstimated, Chunks: s.Chunks, SecondsLeft: m.pace.left(s).Seconds(),
			LagSeconds: s.LagSeconds, LagBytes: s.LagBytes, ChangesApplied: s.ChangesApplied, Warnings: s.Warnings,
		}, err
	}
	describe := func(text string) workflow.QueryHandlerOptions { return workflow.QueryHandlerOptions{Description: text} }
	return errors.Join(
		workflow.SetQueryHandlerWithOptions(ctx, spec.QueryStatus, func() (spec.Status, error) { return m.status().SinceSeal(), nil },
			describe("The phase, the progress, the lag, and why the migration is blocked.")),
		workflow.SetQueryHandlerWithOptions(ctx, spec.QuerySpec, func() (spec.Spec, error) { return m.spec, nil }, describe("The spec, with its amendments.")),
		workflow.SetQueryHandlerWithOptions(ctx, spec.QueryProgress, progress, describe("The rows, the lag and the time left, as the ledger has them now.")),
		workflow.SetQueryHandlerWithOptions(ctx, spec.QueryRows, rows, describe(rowsDescription)),
	)
}
