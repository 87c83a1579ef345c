package spec

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Phase is how far a migration has come.
type Phase string

// The phases, in order. A schema change or a replay takes a migration back to loading.
const (
	PhasePlanning    Phase = "planning"
	PhaseLoading     Phase = "loading"
	PhaseCatchingUp  Phase = "catching-up"
	PhaseIndexing    Phase = "indexing"
	PhaseVerifying   Phase = "verifying"
	PhaseFollowing   Phase = "following"
	PhaseCuttingOver Phase = "cutting-over"
	// After a rollback, a migration is following again.
	PhaseFollowingBack Phase = "following-back"
	PhaseRollingBack   Phase = "rolling-back"
	PhaseDone          Phase = "done"
	PhaseAborted       Phase = "aborted"
)

// Ended reports whether the migration will do nothing more.
func (p Phase) Ended() bool { return p == PhaseDone || p == PhaseAborted }

// Back reports whether changes flow from the target to the source. The lag, the tables and the fence of a Status are then those of that way.
func (p Phase) Back() bool { return p == PhaseFollowingBack || p == PhaseRollingBack }

// OnTheWayBack is the phase of a migration whose way back is in this one.
func (p Phase) OnTheWayBack() Phase {
	if p == PhaseCuttingOver {
		return PhaseRollingBack
	}
	return PhaseFollowingBack
}

// HandsOver reports whether a cutover or a rollback is under way.
func (p Phase) HandsOver() bool { return p == PhaseCuttingOver || p == PhaseRollingBack }

// Status is the state of a migration, and at its end the report.
type Status struct {
	ID    string `json:"id"`
	Phase Phase  `json:"phase"`
	// Blocked says why the migration waits for a replay. Unverified says that the only
	// cause is a table that could not be examined.
	Blocked    string `json:"blocked,omitempty"`
	Unverified bool   `json:"unverified,omitempty"`
	Paused     bool   `json:"paused,omitempty"`
	// Retrying is the transient error that is being retried.
	Retrying string `json:"retrying,omitempty"`
	// Throttled says which limit holds the load or the verifier.
	Throttled string `json:"throttled,omitempty"`

	// Refreshes counts those of a finished copy. RowsCopied is then what the latest has inserted, changed or deleted.
	Refreshes     int    `json:"refreshes,omitempty"`
	RowsCopied    int64  `json:"rows_copied"`
	RowsEstimated int64  `json:"rows_estimated"`
	Chunks        Chunks `json:"chunks"`
	// LagSeconds and LagBytes are how far the target is behind a followed source.
	LagSeconds float64 `json:"lag_seconds"`
	LagBytes   int64   `json:"lag_bytes"`
	// LogHeldBytes is how much log the source keeps for this migration.
	LogHeldBytes   int64 `json:"log_held_bytes,omitempty"`
	ChangesApplied int64 `json:"changes_applied,omitempty"`
	// LogGuarded says that a running workflow holds LogHeldBytes to the spec's MaxLogHeld.
	LogGuarded bool `json:"log_guarded,omitempty"`

	Tables       []TableStatus `json:"tables"`
	FailedChunks []FailedChunk `json:"failed_chunks,omitempty"`
	// Objects lists the views, routines, triggers and events of a source that is another engine.
	Objects []Object `json:"objects,omitempty"`
	// Summary is the Notes in short. A migration that an earlier release planned has none.
	Summary Summary `json:"summary,omitzero"`
	// Notes list what is not carried as it was. Warnings need the operator's attention.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Changed counts the values that each policy changed in the load.
	Changed map[string]int64 `json:"changed,omitempty"`

	Verify  *VerifyReport  `json:"verify,omitempty"`
	Fence   *Fence         `json:"fence,omitempty"`
	Cutover *CutoverReport `json:"cutover,omitempty"`
	// Rollback is how the latest rollback went. WayBack is set while the latest cutover stands, if it was made with one.
	Rollback *CutoverReport `json:"rollback,omitempty"`
	WayBack  *WayBack       `json:"way_back,omitempty"`
	// CutoverRequests are those that wait for a cutover or a rollback. Each has its Deadline as a time, in RFC 3339.
	CutoverRequests []Cutover `json:"cutover_requests,omitempty"`
	// Owner names what the migration keeps on the source, such as its slot.
	Owner string `json:"owner,omitempty"`
	// Epoch orders the readings of one ledger. It is zero while the ledger has yet to hear of the phase.
	Epoch int64 `json:"epoch,omitempty"`
	// Depth is the migration's own. Checks say when each kind of check last ran.
	Depth  Depth   `json:"depth,omitempty"`
	Checks []Check `json:"checks,omitempty"`
	// Ended is when the migration was done or aborted. NothingDone says that this run came after that, and compared nothing.
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	NothingDone bool      `json:"nothing_done,omitempty"`
}

// With brings a workflow's answer up to date with a reading of its ledger. The workflow keeps the
// last word on what it waits for.
func (s Status) With(reading Status) Status {
	if s.Phase.Ended() && reading.Phase != s.Phase || reading.Epoch < s.Epoch {
		return s
	}
	if s.Epoch == 0 {
		reading.Phase = s.Phase
	}
	if s.Blocked == "" || reading.Blocked == "" {
		reading.Blocked = s.Blocked
	}
	if s.NothingDone {
		reading.NothingDone, reading.Verify = true, nil
	}
	if s.Cutover.IsSealed() && !reading.Rollback.IsSealed() {
		reading.Cutover = s.Cutover
	}
	reading.Paused, reading.Unverified, reading.CutoverRequests = s.Paused, s.Unverified, s.CutoverRequests
	reading.LogGuarded = s.LogGuarded
	return reading
}

// SinceSeal corrects a phase that was read before a rollback's seal, or from the leg that it ended.
// Until changes flow forward again, the migration is rolling back.
func (s Status) SinceSeal() Status {
	if s.Phase == PhaseFollowingBack && s.Rollback.IsSealed() {
		s.Phase = PhaseRollingBack
	}
	return s
}

// State is the phase, and what holds it up, in words for people.
func (s Status) State() string {
	switch {
	case s.Phase.Ended():
	case s.Blocked != "":
		return "blocked while " + string(s.Phase)
	case s.Paused:
		return "paused while " + string(s.Phase)
	case s.Retrying != "":
		return string(s.Phase) + " (retrying)"
	case s.Throttled != "":
		return string(s.Phase) + " (throttled)"
	}
	return string(s.Phase)
}

// Live is the side whose changes are followed, and that the next cutover or rollback fences: SideSource or SideTarget.
func (s Status) Live() string {
	if s.Phase.Back() {
		return SideTarget
	}
	return SideSource
}

// Requests describes each of CutoverRequests in a line.
func (s Status) Requests() (lines []string) {
	for _, r := range s.CutoverRequests {
		kind := "fence " + cmp.Or(r.Fence, FenceAuto)
		if r.DryRun {
			kind = "a dry run"
		}
		if r.Rollback {
			kind = "rollback, " + kind
		}
		lines = append(lines, fmt.Sprintf("%s (%s), until %s", r.ID, kind, r.Deadline))
	}
	return lines
}

// Chunks counts chunks.
type Chunks struct {
	Total  int `json:"total"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
}

// TableStatus is the progress of one table.
type TableStatus struct {
	Name          string `json:"name"`
	RowsCopied    int64  `json:"rows_copied"`
	RowsEstimated int64  `json:"rows_estimated"`
	Chunks        Chunks `json:"chunks"`
	// Reloads counts how often the table was loaded again, and ReloadReason says why it last was.
	Reloads      int    `json:"reloads,omitempty"`
	ReloadReason string `json:"reload_reason,omitempty"`
	// Mends counts how often it kept its rows through a change, and MendReason says what that last was.
	Mends      int    `json:"mends,omitempty"`
	MendReason string `json:"mend_reason,omitempty"`
	// Repairing says that it is being compared with the source, and repaired where it differs.
	Repairing bool `json:"repairing,omitempty"`
}

// FailedChunk is a parked chunk. Range, and the row named in Cause, are left out of the status query.
type FailedChunk struct {
	Chunk    int    `json:"chunk"`
	Table    string `json:"table"`
	Range    string `json:"range,omitempty"`
	Attempts int    `json:"attempts"`
	Cause    string `json:"cause"`
}

// Fence describes the source's fence.
type Fence struct {
	Summary string `json:"summary"`
	// Lift holds the statements that lift it by hand.
	Lift []string `json:"lift,omitempty"`
	// Raised says that it is, or may be, set.
	Raised bool `json:"raised,omitempty"`
}

// Script is Lift as it can be pasted into a client.
func (f Fence) Script() (script string) {
	for _, statement := range f.Lift {
		script += statement + ";\n"
	}
	return strings.TrimSuffix(script, "\n")
}

// CutoverReport is how the latest cutover went.
type CutoverReport struct {
	Attempt int  `json:"attempt"`
	Sealed  bool `json:"sealed"`
	// PauseSeconds runs from the fence, or the hook before it, until the target could take writes.
	PauseSeconds float64 `json:"pause_seconds,omitempty"`
	// Undone says why the attempt was given up.
	Undone string `json:"undone,omitempty"`
	// Unfenced says that the source was opened to writes again after the seal, so the target may be stale.
	Unfenced bool `json:"unfenced,omitempty"`
	// RepairedRows counts the rows that differed, and were written again from the source. Repaired says in which tables.
	RepairedRows int64  `json:"repaired_rows,omitempty"`
	Repaired     string `json:"repaired,omitempty"`
}

// IsSealed reports whether there is a cutover, and it is sealed.
func (c *CutoverReport) IsSealed() bool { return c != nil && c.Sealed }
