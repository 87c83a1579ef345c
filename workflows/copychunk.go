package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/penstock-db/penstock/activities"
	"github.com/penstock-db/penstock/activities/spec"
)

// ChunkInput is the input of CopyChunk. An operator gives just the spec.Chunk.
type ChunkInput struct {
	spec.Chunk
	Label string          `json:"label,omitempty"`
	Job   *activities.Job `json:"job,omitempty"`
}

// CopyChunk copies one chunk. Started alone, it has the running migration replay that chunk, since
// only the migration knows when rows may safely be written.
func CopyChunk(ctx workflow.Context, input ChunkInput) (activities.Copied, error) {
	number := input.Chunk.Chunk
	if input.Job != nil {
		return call(ctx, activities.CopyChunk, *input.Job, number, fmt.Sprintf("chunk %d: %s", number, input.Label))
	}
	if input.Migration == "" || number < 1 {
		return activities.Copied{}, refused(`CopyChunk needs a migration's ID and a chunk's number: {"migration": "shop", "chunk": 7}`)
	}
	if workflow.SignalExternalWorkflow(ctx, input.Migration, "", spec.UpdateReplay, spec.Replay{Chunk: number}).Get(ctx, nil) != nil {
		return activities.Copied{}, refused(fmt.Sprintf("No migration %s is running.", input.Migration))
	}
	return activities.Copied{}, nil
}
