package activities

import (
	"context"
	"fmt"
	"os"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/penstock-db/penstock/activities/internal/follow"
	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/lifecycle"
	"github.com/penstock-db/penstock/activities/internal/load"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/schema"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// The steps of a migration, up to its seal and after it.
const (
	// Prepare takes whether it is the run's first.
	Prepare Step[bool, Prepared] = "penstock.Prepare"
	// ListChunks returns the next pending chunks after the given number.
	ListChunks Step[int, []Chunk] = "penstock.ListChunks"
	CopyChunk  Step[int, Copied]  = "penstock.CopyChunk"
	Index      Step[None, None]   = "penstock.Index"
	Constrain  Step[None, None]   = "penstock.Constrain"
	// Apply takes whether to go on until the seal, rather than stop once the target has caught up.
	Apply Step[bool, None] = "penstock.Apply"
	// ApplyBeside applies the changes of the tables that are not being loaded or built, until it is cancelled.
	ApplyBeside Step[None, None] = "penstock.ApplyBeside"
	// Ready waits until the target is verified and up to date.
	Ready Step[None, None] = "penstock.Ready"
	// CheckSchema fails with SchemaChanged if the source's schema is no longer the plan's.
	CheckSchema Step[None, None] = "penstock.CheckSchema"
	// Conclude seals a migration that has no cutover.
	Conclude Step[None, None] = "penstock.Conclude"
	// Finish makes what waited for the seal.
	Finish Step[None, spec.CutoverReport] = "penstock.Finish"
)

// Prepared is what a migration has left to do.
type Prepared struct {
	lifecycle.Started
	// Job is that of the steps that follow, if the ledger has taken the spec. Owner is as in the status.
	Job   *Job   `json:"job,omitempty"`
	Owner string `json:"owner,omitempty"`
	// RunID is the workflow's at the time. After a Reset, the history still has the earlier one.
	RunID string `json:"run_id,omitempty"`
}

// Chunk names a chunk.
type Chunk struct {
	Number int    `json:"number"`
	Label  string `json:"label"`
}

// Copied is how a chunk went.
type Copied = load.Copied

// ChunkPage is how many chunks ListChunks returns at most.
const ChunkPage = 200

func (a *Activities) registerSteps(r worker.ActivityRegistry) {
	register(a, r, Prepare, a.prepare)
	register(a, r, ListChunks, opened(a.open, listChunks))
	register(a, r, CopyChunk, a.copyChunk)
	register(a, r, Index, step(a.open, schema.Index))
	register(a, r, Constrain, step(a.open, schema.Constrain))
	register(a, r, Apply, stepWith(a.openAll, follow.Apply))
	register(a, r, ApplyBeside, step(a.open, follow.Beside))
	register(a, r, Ready, step(a.openAll, follow.Ready))
	register(a, r, CheckSchema, step(a.open, lifecycle.Outdated))
	register(a, r, Conclude, step(a.openAll, lifecycle.Conclude))
	register(a, r, Finish, opened(a.openSealed, finish))
}

func (a *Activities) prepare(ctx context.Context, job Job, first bool) (prepared Prepared, err error) {
	job = job.forward()
	m, err := a.afresh(a.open)(ctx, job)
	if err != nil {
		return prepared, err
	}
	if _, same := a.knownSpec(job); !same {
		return prepared, &drivers.Refusal{Cause: "The ledger holds another spec than this run's.", Remedy: "To store this run's: penstock replay " + job.ID}
	}
	host, _ := os.Hostname() // the process and the folder tell enough without it
	run := ledger.Run{ID: job.Run, Where: fmt.Sprintf("process %d on %s, with its state in %s", os.Getpid(), host, a.config.StateDir)}
	prepared.RunID = activity.GetInfo(ctx).WorkflowExecution.RunID
	if first {
		defer a.connectAhead(ctx, job, m)()
	}
	leg, started, err := lifecycle.Start(ctx, m, run, first, job.Asked, a.admitted.Swap(nil))
	if prepared.Started = started; err != nil || prepared.Planned == 0 && !started.Turns {
		return prepared, err
	}
	if m.Spec.Live() && !leg.Back && !started.Sealed {
		prepared.Owner = m.Owner()
	}
	if started.Sealed {
		prepared.Phase = spec.PhaseCuttingOver
	}
	if leg.Back {
		prepared.Phase = prepared.Phase.OnTheWayBack()
	}
	prepared.Job, err = a.stored(ctx, job, m, leg, prepared.Planned)
	return prepared, err
}

func listChunks(ctx context.Context, m *migration.Migration, after int) (chunks []Chunk, err error) {
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) error {
		pending, err := ledger.Pending.List(ctx, tx, ledger.Number(after), ChunkPage)
		for _, chunk := range pending {
			chunks = append(chunks, Chunk{Number: chunk.Number, Label: chunk.Label})
		}
		return err
	})
	return chunks, err
}

func (a *Activities) copyChunk(ctx context.Context, job Job, number int) (Copied, error) {
	m, err := a.open(ctx, job)
	if err != nil {
		return Copied{}, err
	}
	release, err := a.awaitTurn(ctx, job, m)
	if err != nil {
		return Copied{}, err
	}
	defer release()
	if ctx, err = m.UseReplica(ctx, true); err != nil {
		return Copied{}, err
	}
	copied, err := load.Copy(ctx, m, number)
	if err != nil {
		return copied, err
	}
	copied.Parked = Shorten(copied.Parked)
	metrics := metrics(ctx, job.ID)
	log := a.config.Log.With(zap.String("migration", job.ID), zap.String("table", copied.Label), zap.Int("chunk", number))
	if copied.Parked != "" {
		metrics.Counter("penstock_chunks_parked").Inc(1)
		log.Warn("chunk parked", zap.String("cause", copied.Parked))
		return copied, nil
	}
	metrics.Counter("penstock_chunks_copied").Inc(1)
	metrics.Counter("penstock_rows_copied").Inc(copied.Rows)
	metrics.Counter("penstock_bytes_copied").Inc(copied.Bytes)
	log.Info("chunk copied", zap.Int64("rows", copied.Rows))
	return copied, nil
}

func finish(ctx context.Context, m *migration.Migration, _ None) (spec.CutoverReport, error) {
	report, err := lifecycle.Finish(ctx, m)
	if err != nil || report == nil {
		return spec.CutoverReport{}, err
	}
	metrics(ctx, m.ID).Gauge("penstock_cutover_pause_seconds").Update(report.PauseSeconds)
	return *report, migration.At(ctx, "cutover.finish")
}
