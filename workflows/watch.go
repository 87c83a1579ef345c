package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/penstock-db/penstock/activities"
)

// A load or an index build cannot be handed to a new run without losing work, so the status is
// refreshed half as often for every refreshHalving events. That bounds the history for a load of
// any length. A run that is resting continues as new once it has longHistory events.
const (
	firstRefresh   = 3 * time.Second
	refreshHalving = 600
	longHistory    = 1500
	refreshTimeout = 5 * time.Second
)

// watch keeps the answer to the status query fresh.
func (m *migration) watch(ctx workflow.Context) {
	for !m.ended {
		halvings := min(workflow.GetInfo(ctx).GetCurrentHistoryLength()/refreshHalving, 16)
		if workflow.Sleep(ctx, firstRefresh<<halvings) != nil || m.ended {
			return
		}
		m.refresh(ctx)
		if m.resting && m.overgrown(ctx) {
			m.restart()
		}
	}
}

// refresh reads the ledger's counts. The workflow itself knows the phase best, and why it waits.
func (m *migration) refresh(ctx workflow.Context) {
	status, err := callWithin(ctx, refreshTimeout, activities.Progress, m.job, activities.None{}, "read the progress")
	switch {
	case m.ended:
	case err != nil:
		_, m.status.Retrying = explain(err)
	default:
		status.Phase, status.Paused, status.Blocked, status.Unverified = m.status.Phase, m.status.Paused, m.status.Blocked, m.status.Unverified
		if m.sealed && m.status.Cutover != nil && m.status.Cutover.Sealed {
			status.Cutover = m.status.Cutover
		}
		m.status = status
		m.refreshes++
	}
}

// overgrown reports whether the run should hand over to a new one, and has no request in hand.
func (m *migration) overgrown(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).GetCurrentHistoryLength() > longHistory && workflow.AllHandlersFinished(ctx) &&
		m.cutover == nil && !m.aborting && m.pausing == m.status.Paused
}

func (m *migration) continueAsNew(ctx workflow.Context) error {
	return workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, m.job.Spec, &Carried{Status: m.status, Planned: m.planned})
}
