package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Trouble is the latest error of a step. Text holds no key or value; Full may.
type Trouble struct {
	Text      string    `json:"text"`
	Full      string    `json:"full,omitempty"`
	Transient bool      `json:"transient,omitempty"`
	At        time.Time `json:"at"`
}

var (
	troubles = Working[Trouble]("trouble")
	reports  = Working[spec.VerifyReport]("report")
)

// troubleLasts outlasts the longest pause between two retries.
const troubleLasts = 30 * time.Second

// Trouble returns the latest error, which is zero if there is none.
func (tx Tx) Trouble(ctx context.Context) (Trouble, error) {
	value, _, err := troubles.Get(ctx, tx, only, drivers.Unlocked)
	return value, err
}

// PutTrouble saves it.
func (tx Tx) PutTrouble(ctx context.Context, value Trouble) error {
	return troubles.Put(ctx, tx, only, value)
}

// Report returns the verifier's report, or nil.
func (tx Tx) Report(ctx context.Context) (*spec.VerifyReport, error) {
	report, found, err := reports.Get(ctx, tx, only, drivers.Unlocked)
	if !found {
		return nil, err
	}
	return &report, err
}

// PutReport saves it.
func (tx Tx) PutReport(ctx context.Context, report spec.VerifyReport) error {
	return reports.Put(ctx, tx, only, report)
}

// ForgetReport removes it, and marks every table as not verified.
func (tx Tx) ForgetReport(ctx context.Context) error {
	if err := reports.Clear(ctx, tx); err != nil {
		return err
	}
	return tx.ChangeStates(ctx, func(state *State) bool {
		was := state.Verified
		state.Verified = false
		return was
	})
}

// Status returns the migration's state, with every table. With details it may hold keys and values.
func (tx Tx) Status(ctx context.Context, details bool) (spec.Status, error) {
	head, err := tx.Head(ctx, drivers.Unlocked)
	if err != nil {
		return spec.Status{}, err
	}
	status := spec.Status{ID: tx.id, Started: head.Started, Tables: []spec.TableStatus{}}
	if head.Outcome != nil {
		status = *head.Outcome
	} else {
		for _, add := range []func(context.Context, *spec.Status, bool) error{tx.addTables, tx.addStream, tx.addRemarks} {
			if err := add(ctx, &status, details); err != nil {
				return status, err
			}
		}
	}
	status.Phase, status.Paused = head.Phase, head.Paused
	if details {
		status.Blocked, status.Unverified = head.Blocked, head.Unverified
	}
	if status.Fence != nil {
		status.Fence.Raised = head.Attempt.Fenced
	}
	if attempt := head.Attempt; attempt.Number > 0 {
		status.Cutover = &spec.CutoverReport{
			Attempt: attempt.Number, Sealed: head.Sealed, PauseSeconds: attempt.Pause.Seconds(), Undone: attempt.Undone, Unfenced: head.Unfenced,
		}
	}
	return status, nil
}

func (tx Tx) addTables(ctx context.Context, status *spec.Status, details bool) error {
	all, err := tx.States(ctx)
	if err != nil {
		return err
	}
	failures, err := Failures.List(ctx, tx, "", 0)
	if err != nil {
		return err
	}
	at := map[int]int{}
	for i, state := range all {
		at[state.Number] = i
		status.Tables = append(status.Tables, spec.TableStatus{
			Name: state.Name, RowsCopied: state.Rows, RowsEstimated: state.Estimate,
			Chunks: spec.Chunks{Total: state.Chunks, Done: state.ChunksDone},
		})
		status.RowsCopied += state.Rows
		status.RowsEstimated += state.Estimate
		for policy, count := range state.Changed {
			if status.Changed == nil {
				status.Changed = map[string]int64{}
			}
			status.Changed[policy] += count
		}
	}
	for _, failure := range slices.DeleteFunc(failures, func(f Failure) bool { return f.Retried }) {
		i, planned := at[failure.Table]
		if !planned {
			continue
		}
		failed := spec.FailedChunk{Chunk: failure.Chunk, Table: all[i].Name, Attempts: failure.Attempts, Cause: failure.Refusal.Error()}
		if details {
			failed.Range, failed.Cause = failure.Range, failure.Refusal.Full()
		}
		status.FailedChunks = append(status.FailedChunks, failed)
		status.Tables[i].Chunks.Failed++
	}
	status.Chunks, err = tx.chunkCounts(ctx)
	status.Chunks.Failed = len(status.FailedChunks)
	return err
}

// Small tables share a chunk, so the tables' counts do not add up to the migration's.
var tallies = Working[spec.Chunks]("tally")

func (tx Tx) chunkCounts(ctx context.Context) (spec.Chunks, error) {
	counts, _, err := tallies.Get(ctx, tx, only, drivers.Unlocked)
	return counts, err
}

// Tally adds to the counts of all chunks and of finished ones.
func (tx Tx) Tally(ctx context.Context, total, done int) error {
	counts, _, err := tallies.Get(ctx, tx, only, drivers.Exclusive)
	if err != nil {
		return err
	}
	return tallies.Put(ctx, tx, only, spec.Chunks{Total: counts.Total + total, Done: counts.Done + done})
}

// applierSilence is how long a working applier may go without saving its progress.
const applierSilence = 2500 * time.Millisecond

func (tx Tx) addStream(ctx context.Context, status *spec.Status, _ bool) error {
	stream, err := tx.Progress(ctx)
	if err != nil || stream.Position == "" {
		return err
	}
	now := time.Now()
	if now.Sub(stream.Saved) < applierSilence {
		now = stream.Saved
	}
	status.LagSeconds = max(0, now.Sub(stream.AsOf).Round(10*time.Millisecond).Seconds())
	status.ChangesApplied = stream.Applied
	differing, err := Differing.List(ctx, tx, "", 1)
	if err != nil || len(differing) == 0 {
		return err
	}
	table, _, err := states.Get(ctx, tx, Number(differing[0].Table), drivers.Unlocked)
	status.Warnings = append(status.Warnings, fmt.Sprintf(
		"%s has rows that differ from the source, so a cutover will be refused. Run: penstock replay %s --table %s", table.Name, tx.id, table.Name))
	return err
}

func (tx Tx) addRemarks(ctx context.Context, status *spec.Status, details bool) error {
	about, err := tx.Overview(ctx)
	if err != nil {
		return err
	}
	status.Notes, status.Fence = about.Notes, about.Fence
	trouble, err := tx.Trouble(ctx)
	if err != nil {
		return err
	}
	if trouble.Transient && time.Since(trouble.At) < troubleLasts {
		status.Retrying = trouble.Text
	}
	if status.Verify, err = tx.Report(ctx); status.Verify != nil && !details {
		status.Verify.Tables = nil
	}
	return err
}
