package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/penstock-db/penstock/activities"
	"github.com/penstock-db/penstock/activities/spec"
)

// Cleanup removes an ended migration's slot, publication and working records, and returns its final status.
func Cleanup(ctx workflow.Context, job activities.Job) (spec.Status, error) {
	return call(ctx, activities.Cleanup, job, activities.None{}, "remove the slot and the working records")
}
