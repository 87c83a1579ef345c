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
	// Refusal is Full in its parts.
	Refusal *drivers.Refusal `json:"refusal,omitempty"`
}

var troubles = Working[Trouble]("trouble")

// troubleLasts outlasts the longest pause between two retries.
const troubleLasts = 30 * time.Second

// Trouble returns the latest error, which is zero if there is none.
func (tx Tx) Trouble(ctx context.Context) (Trouble, error) { return troubles.single(ctx, tx) }

// PutTrouble saves it.
func (tx Tx) PutTrouble(ctx context.Context, value Trouble) error {
	return troubles.Put(ctx, tx, only, value)
}

// WantStatus is what Tx.Status needs.
var WantStatus = []Want{
	heads.All(), progress.All(), repairs.All(), Failures.All(), foreignWrites.All(), tallies.All(), checks.All(), troubles.All(), throttles.All(),
	states.All(), overview.All(), reports.All(), objects.All(), Differing.First(1),
}

// Status returns the migration's state, with every table. With details it may hold keys and values.
func (tx Tx) Status(ctx context.Context, details bool) (spec.Status, error) {
	tx.Expect(WantStatus...)
	head, err := tx.Head(ctx, drivers.Unlocked)
	if err != nil {
		return spec.Status{}, err
	}
	status := spec.Status{ID: tx.name(), Started: head.Started, Depth: head.Depth, Tables: []spec.TableStatus{}}
	if head.Outcome != nil {
		status = *head.Outcome
	}
	if status.Cutover, err = tx.CutoverReport(ctx, head); err != nil {
		return status, err
	}
	if head.Outcome == nil {
		for _, add := range []func(context.Context, *spec.Status, bool) error{tx.addTables, tx.addStream} {
			if err := add(ctx, &status, details); err != nil {
				return status, err
			}
		}
		if err := tx.addVerdict(ctx, &status, head); err != nil {
			return status, err
		}
		if err := tx.addRemarks(ctx, &status); err != nil {
			return status, err
		}
		if err := tx.addObjects(ctx, &status, details); err != nil {
			return status, err
		}
		if status.Throttled, err = tx.throttled(ctx, head); err != nil {
			return status, err
		}
		status.Notes, status.Summary.Others = slices.Concat(head.Moves, status.Notes), slices.Concat(head.Moves, status.Summary.Others)
	}
	away, err := tx.asideWarnings(ctx, head)
	if err != nil {
		return status, err
	}
	status.Warnings = append(status.Warnings, away...)
	status.Phase, status.Paused, status.Ended = head.Phase, head.Paused, head.Ended
	status.Owner, status.Epoch, status.Refreshes = head.Owner, head.Epoch, head.Refreshes
	head.addLegs(&status)
	status.Warnings = slices.Concat(head.hookWarnings(), status.Warnings)
	if status.Ended.IsZero() && head.Phase == spec.PhaseDone && head.Attempt.Pause > 0 {
		status.Ended = head.Attempt.FencedAt.Add(head.Attempt.Pause)
	}
	if details {
		status.Blocked, status.Unverified = head.Blocked, head.Unverified
	} else if status.Verify != nil {
		status.Verify.Tables = nil
	}
	if status.Fence != nil {
		status.Fence.Raised = head.Attempt.Fenced
	}
	return status, nil
}

// addVerdict adds the report that speaks for the target now. One that found nothing is left out once
// anything has put it in doubt, which the warnings so far do. A cutover stands on its own comparison alone.
func (tx Tx) addVerdict(ctx context.Context, status *spec.Status, head Head) error {
	of := OfLoad
	if status.Cutover.IsSealed() {
		of = OfGate
	}
	report, err := tx.Report(ctx, of)
	if report == nil {
		return err
	}
	current := head.Sealed || head.Phase == spec.PhaseFollowing || head.Phase == spec.PhaseCuttingOver
	if report.Different+report.Unverified > 0 || current && head.Blocked == "" && !head.Dirty && len(status.Warnings) == 0 {
		status.Verify = report
	}
	return nil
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
	var unwatched []string
	for i, state := range all {
		if at[state.Number] = i; state.Unwatched {
			unwatched = append(unwatched, state.Name)
		}
		status.Tables = append(status.Tables, spec.TableStatus{
			Name: state.Name, RowsCopied: state.Rows, RowsEstimated: state.Estimate,
			Chunks: spec.Chunks{Total: state.Chunks, Done: state.ChunksDone}, Reloads: state.Reloads, ReloadReason: state.Reason,
			Mends: state.Mends, MendReason: state.MendReason, Repairing: state.NeedsRepair,
		})
		status.Notes = append(status.Notes, state.Fallbacks...)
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
	if unwatched != nil {
		status.Notes = append(status.Notes, "The account cannot put a trigger on the target's "+Some(unwatched)+
			", so only the cutover's comparison notices another writer there.")
	}
	foreign, err := tx.Foreign(ctx, all)
	if err != nil {
		return err
	}
	if foreign != nil && !status.Cutover.IsSealed() {
		status.Warnings = append(status.Warnings,
			"Someone else has written to the target's "+Some(foreign)+". Stop that writer: the cutover will put the source's rows back.")
	}
	status.Chunks, err = tallies.single(ctx, tx)
	status.Chunks.Failed = len(status.FailedChunks)
	return err
}

// Small tables share a chunk, so the tables' counts do not add up to the migration's.
var tallies = Working[spec.Chunks]("tally")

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
	if err == nil {
		status.Checks, err = checks.List(ctx, tx, "", 0)
	}
	if err != nil || stream.Position == "" {
		return err
	}
	for _, check := range []spec.Check{{Kind: spec.CheckChanges, At: stream.Checked}, {Kind: spec.CheckSchema, At: stream.Surveyed}} {
		if !check.At.IsZero() {
			status.Checks = append(status.Checks, check)
		}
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
		"%s has rows that differ from the source. The cutover will repair them; to do it now, run: penstock replay %s --table %s", table.Name, tx.name(), table.Name))
	return err
}

func (tx Tx) addRemarks(ctx context.Context, status *spec.Status) error {
	about, err := tx.Overview(ctx)
	if err != nil {
		return err
	}
	status.Summary = spec.Summary{Differences: about.Summary.Differences, Others: slices.Concat(status.Notes, about.Summary.Others)}
	status.Notes, status.Fence = append(status.Notes, about.Notes...), about.Fence
	for _, held := range about.Held {
		status.Warnings = append(status.Warnings, held.String())
	}
	trouble, err := tx.Trouble(ctx)
	if trouble.Transient && time.Since(trouble.At) < troubleLasts {
		status.Retrying = trouble.Text
	}
	return err
}
