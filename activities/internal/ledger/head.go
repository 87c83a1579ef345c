package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Head is the record that every write checks before it commits. It stays small while the migration runs.
type Head struct {
	Format int `json:"format"`
	// Source is the source's identity.
	Source string `json:"source"`
	// Lineage is a position of the source's, by which its replicas are known once the progress is gone.
	Lineage drivers.Position `json:"lineage,omitempty"`
	// Resync is the server from which an operator wants a new position, until that is taken.
	Resync string `json:"resync,omitempty"`
	// Moves holds a note for each of the last failovers and resyncs.
	Moves []string `json:"moves,omitempty"`
	// Target is the target's identity as of the last plan.
	Target string `json:"target,omitempty"`
	// Databases are those that were chosen of it, to name them to a rerun that chooses others.
	Databases []string   `json:"databases,omitempty"`
	Started   time.Time  `json:"started"`
	Ended     time.Time  `json:"ended,omitzero"`
	Phase     spec.Phase `json:"phase"`
	// Epoch rises whenever the right to write passes on. A writer that holds an earlier one cannot commit.
	Epoch int64 `json:"epoch"`
	// Planned is the epoch in which the plan was last made. Steps that were started for an earlier one do nothing.
	Planned int64 `json:"planned,omitempty"`
	Paused  bool  `json:"paused,omitempty"`
	// Holder is the run that last made a plan, and Former lists the IDs of those that it and others took over from.
	Holder Run      `json:"holder,omitzero"`
	Former []string `json:"former,omitempty"`
	// Blocked says why the migration waits. It may hold keys and values.
	Blocked       string `json:"blocked,omitempty"`
	Unverified    bool   `json:"unverified,omitempty"`
	RowsPerSecond int64  `json:"rows_per_second,omitempty"`

	// Throttles stands for the limits that have been tried, and LogLimit is the spec's.
	Throttles string `json:"throttles,omitempty"`
	LogLimit  int64  `json:"log_limit,omitempty"`

	// Depth is the spec's.
	Depth spec.Depth `json:"depth,omitempty"`
	// Change is a change of the source's schema at which --on-ddl stop has stopped.
	Change SchemaChange `json:"change,omitzero"`

	// Carried names the tables that an operator wants copied, though they are named like a shadow.
	Carried []string `json:"carried,omitempty"`
	// Beside numbers the appliers that run beside a load. They share its epoch, and only the last may commit.
	Beside int `json:"beside,omitempty"`

	// Digest is the plan's. Secret stands for the redaction key, if the plan uses one.
	Digest string `json:"digest,omitempty"`
	Secret string `json:"secret,omitempty"`
	// Spec stands for all in the spec that decides what the target holds.
	Spec string `json:"spec,omitempty"`
	// Files stands for the source's files as they were loaded, if it is files.
	Files string `json:"files,omitempty"`
	// Seeded says that the migration began from a dump.
	Seeded bool `json:"seeded,omitempty"`
	// Serial is the last number given to a table or a generation, and Chunks the last given to a chunk.
	Serial int `json:"serial,omitempty"`
	Chunks int `json:"chunks,omitempty"`
	// Built says that all but the last steps of the schema are made. Dirty says that a table must be loaded again.
	Built bool `json:"built,omitempty"`
	Dirty bool `json:"dirty,omitempty"`

	// Owner names what the migration keeps on the source, from before it is made until it is removed.
	Owner     string `json:"owner,omitempty"`
	Whole     bool   `json:"whole,omitempty"`
	Unordered bool   `json:"unordered,omitempty"`

	Attempt Attempt `json:"attempt,omitzero"`
	// OwedHooks is set from just before the hook before_fence until one of them has succeeded. The attempt's end decides which.
	OwedHooks []spec.Hook `json:"owed_hooks,omitempty"`
	// Sealed says that no row will be written again. Only the leg after a rollback, and a refresh, unset it.
	Sealed bool `json:"sealed,omitempty"`
	// Finished says that what waited for the seal is made, so that only the clean-up is left.
	Finished bool `json:"finished,omitempty"`
	// Unfenced says that the user has opened the source to writes after the seal.
	Unfenced bool `json:"unfenced,omitempty"`

	// Refreshes counts how often a finished copy has been opened again, to be brought up to date.
	Refreshes int `json:"refreshes,omitempty"`
	// Leg counts the cutovers and rollbacks so far, and Handover is the report of the last.
	Leg      int                 `json:"leg,omitempty"`
	Handover *spec.CutoverReport `json:"handover,omitempty"`
	Next     *Next               `json:"next,omitempty"`
	Shut     *Shut               `json:"shut,omitempty"`

	// Outcome and Ours are set when the working records are removed.
	Outcome *spec.Status `json:"outcome,omitempty"`
	Ours    []plan.Owned `json:"ours,omitempty"`
}

// SchemaChange is a catalog that the operator has been shown, by its digest. A replay after that
// accepts it, and names in Dropped the tables that may leave the target.
type SchemaChange struct {
	Digest   string   `json:"digest"`
	Accepted bool     `json:"accepted,omitempty"`
	Dropped  []string `json:"dropped,omitempty"`
}

// Accept accepts the change that has been shown, if one has, and lets the tables be dropped by it.
func (c *SchemaChange) Accept(tables ...string) {
	if c.Digest != "" {
		c.Accepted, c.Dropped = true, append(c.Dropped, tables...)
	}
}

// Attempt is the latest cutover.
type Attempt struct {
	Number int `json:"number"`
	// Open says that it may still set the fence and the seal. Armed says that its fence, or an earlier one's,
	// may be in place and inert, and Fenced that it may be set.
	Open     bool      `json:"open,omitempty"`
	Armed    bool      `json:"armed,omitempty"`
	Fenced   bool      `json:"fenced,omitempty"`
	FencedAt time.Time `json:"fenced_at,omitzero"`
	// Drained is Progress.Applied when the source was drained.
	Drained int64         `json:"drained,omitempty"`
	Pause   time.Duration `json:"pause,omitempty"`
	Undone  string        `json:"undone,omitempty"`
	// Past says that it was an earlier leg's.
	Past bool `json:"past,omitempty"`
}

// BeginPause notes when the source's writes began to stop, unless an earlier step has.
func (a *Attempt) BeginPause(now time.Time) {
	if a.FencedAt.IsZero() {
		a.FencedAt = now
	}
}

const (
	heads Kind[Head] = "head"
	only  string     = "-"
)

// ErrSuperseded is what a writer gets once the migration has moved on without it.
var ErrSuperseded = errors.New("the migration has moved on, and this step may no longer write")

// Head returns the head, and whether the migration has one.
func (l *Ledger) Head(ctx context.Context) (Head, bool, error) {
	return l.HeadWith(ctx, func(Tx) error { return nil })
}

// HeadWith is Head, which also runs read if there is one. wants are as for Expect.
func (l *Ledger) HeadWith(ctx context.Context, read func(Tx) error, wants ...Want) (Head, bool, error) {
	head, found, err := l.head(ctx, read, wants)
	if errors.Is(err, drivers.ErrLedgerGone) {
		return l.head(ctx, read, wants)
	}
	return head, found, err
}

func (l *Ledger) head(ctx context.Context, read func(Tx) error, wants []Want) (head Head, found bool, err error) {
	if exists, err := l.Exists(ctx); err != nil || !exists {
		return head, false, err
	}
	err = l.Do(ctx, func(tx Tx) (err error) {
		if head, found, err = heads.Get(ctx, tx, only, drivers.Unlocked); err != nil || !found {
			return err
		}
		if head.Format > Format {
			return &drivers.Refusal{
				Cause:  fmt.Sprintf("The ledger of %s has format %d, and this penstock reads up to %d.", l.id, head.Format, Format),
				Remedy: "Use the penstock that started this migration, or a later one.",
			}
		}
		return read(tx)
	}, wants...)
	return head, found, err
}

// Start writes the first head, unless there is one.
func (l *Ledger) Start(ctx context.Context, source string) error {
	if _, err := l.open(ctx, true); err != nil {
		return err
	}
	return l.Do(ctx, func(tx Tx) error {
		claimed, err := tx.Claim(ctx, drivers.Record{Migration: l.id, Kind: string(heads), Key: only, Value: []byte("{}")})
		if err != nil || !claimed {
			return err
		}
		return heads.Put(ctx, tx, only, Head{Format: Format, Source: source, Started: time.Now().UTC(), Phase: spec.PhasePlanning})
	})
}

// Head returns the head, which must exist.
func (tx Tx) Head(ctx context.Context, lock drivers.Lock) (Head, error) {
	head, found, err := heads.Get(ctx, tx, only, lock)
	if err == nil && !found {
		err = ErrSuperseded
	}
	return head, err
}

// Change locks the head, lets change alter it, and saves it, in a transaction of its own.
func (l *Ledger) Change(ctx context.Context, change func(Tx, *Head) error, wants ...Want) error {
	return l.Do(ctx, changing(ctx, change), wants...)
}

// Swap is Change for the head alone. While that is still as it was seen, it takes one round trip. change may run twice.
func (l *Ledger) Swap(ctx context.Context, seen Head, change func(*Head) error) error {
	var next Head
	was, err := l.record(seen)
	if err = cmp.Or(err, json.Unmarshal(was.Value, &next)); err != nil {
		return err
	}
	if change(&next) == nil {
		if swapped, err := l.replace(ctx, was, next); swapped || err != nil {
			return err
		}
	}
	return l.Change(ctx, func(_ Tx, head *Head) error { return change(head) })
}

func (l *Ledger) record(head Head) (drivers.Record, error) {
	value, err := json.Marshal(head)
	return drivers.Record{Migration: l.id, Kind: string(heads), Key: only, Value: value}, err
}

func (l *Ledger) replace(ctx context.Context, was drivers.Record, next Head) (bool, error) {
	record, err := l.record(next)
	if err != nil {
		return false, err
	}
	session, err := l.target.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = session.Close() }() // the commit has decided the outcome
	return session.Replace(ctx, was, record.Value)
}

func changing(ctx context.Context, change func(Tx, *Head) error) func(Tx) error {
	return func(tx Tx) error {
		head, err := tx.Head(ctx, drivers.Exclusive)
		if err == nil {
			err = change(tx, &head)
		}
		if err != nil {
			return err
		}
		return heads.Put(ctx, tx, only, head)
	}
}

// Enter moves on to a phase, unless the migration has been stopped.
func (l *Ledger) Enter(ctx context.Context, phase spec.Phase) error {
	return l.Change(ctx, func(_ Tx, head *Head) error {
		if head.Stopped() {
			return ErrSuperseded
		}
		head.Phase = phase
		return nil
	})
}

// Moved keeps the note of a failover or a resync.
func (h *Head) Moved(note string) {
	const remembered = 4
	h.Moves = append(h.Moves[max(0, len(h.Moves)-remembered):], note)
}

// Stopped reports whether no row may be written.
func (h Head) Stopped() bool { return h.Paused || h.Sealed || h.Phase.Ended() }

// CutOver reports whether a cutover has made the seal.
func (h Head) CutOver() bool { return h.Sealed && h.Attempt.Number > 0 && h.Attempt.Undone == "" }

// Run is one start of a migration's workflow, with all that continues it.
type Run struct {
	ID string `json:"id"`
	// Where tells people which process works for it.
	Where string `json:"where,omitempty"`
}

// TakenError is what a run gets once a later one has taken over.
type TakenError struct{ Holder Run }

func (e TakenError) Error() string {
	return "The migration has been taken over by " + e.Holder.Where + ", and goes on there."
}

// Yields fails if the run has been taken over from. Nobody can tell whether an earlier run is dead, so the later one wins.
func (h Head) Yields(run string) error {
	if slices.Contains(h.Former, run) {
		return TakenError{h.Holder}
	}
	return nil
}

// Hold makes the run the holder, unless it Yields.
func (h *Head) Hold(run Run) error {
	const remembered = 8
	if err := h.Yields(run.ID); err != nil {
		return err
	}
	if h.Holder.ID != run.ID && h.Holder.ID != "" {
		h.Former = append(h.Former[max(0, len(h.Former)-remembered):], h.Holder.ID)
	}
	h.Holder = run
	return nil
}
