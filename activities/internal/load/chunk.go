// Package load copies rows: it cuts tables into chunks, and moves each in one transaction.
package load

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// Copied is how a chunk went.
type Copied struct {
	Label string `json:"label,omitempty"`
	Rows  int64  `json:"rows,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
	// Parked is the cause, with no key or value, if the chunk waits for a replay.
	Parked string `json:"parked,omitempty"`
}

// piece is a range of a table, and what its copy came to.
type piece struct {
	ledger.Table
	keys  drivers.Range
	moved Moved
	// copied says that it has gone with others.
	copied bool
	// miscount is set on a table's last piece if its pieces do not add up to the count that the source records.
	miscount error
}

// Copy copies one chunk, unless it is done. Its rows and its record commit together.
// A refusal parks the chunk, and is no error.
func Copy(ctx context.Context, m *migration.Migration, number int) (Copied, error) {
	copied, err := copyChunk(ctx, m, number, true)
	if errors.Is(err, errNotTogether) {
		return copyChunk(ctx, m, number, false)
	}
	return copied, err
}

func copyChunk(ctx context.Context, m *migration.Migration, number int, together bool) (Copied, error) {
	// Enlisting comes first, since the writer that it ends may commit this chunk until then.
	writer, err := m.Ledger.Enlist(ctx, ledger.Chunk{Number: number}.Role(), m.Planned)
	if err != nil {
		return Copied{}, err
	}
	defer writer.Release()
	chunk, pieces, pending, err := readChunk(ctx, m, number)
	if err != nil {
		return Copied{}, err
	}
	if !pending {
		return Copied{}, writer.Do(ctx, func(tx ledger.Tx) error { return writer.Leave(ctx, tx) })
	}
	pace, stop, err := newPacer(ctx, m)
	if err != nil {
		return Copied{}, err
	}
	defer stop()

	copied := Copied{Label: chunk.Label}
	var failed *piece
	err = writer.Do(ctx, func(tx ledger.Tx) error {
		if together && !chunk.Again && !pace.capped() {
			if err := copyTogether(ctx, m, tx, pieces); err != nil {
				return err
			}
		}
		for i := range pieces {
			if err := copyPiece(ctx, m, tx, &pieces[i], chunk.Again, pace); err != nil {
				failed = &pieces[i]
				return err
			}
			copied.Rows, copied.Bytes = copied.Rows+pieces[i].moved.Rows, copied.Bytes+pieces[i].moved.Bytes
		}
		if err := migration.At(ctx, "chunk.read"); err != nil {
			return err
		}
		chunk.Rows = copied.Rows
		if err := record(ctx, writer, tx, chunk, pieces); err != nil {
			return err
		}
		for i := range pieces {
			if pieces[i].miscount != nil {
				failed = &pieces[i]
				return failed.miscount
			}
		}
		return nil
	})
	if failed != nil && migration.Permanent(ctx, err) != nil {
		return park(ctx, m, writer, chunk, failed, drivers.AsRefusal(failed.Plan.Guard(err)))
	}
	if err != nil {
		return Copied{}, err
	}
	return copied, migration.At(ctx, "chunk.committed")
}

// readChunk returns a pending chunk, with those of its pieces that are not void.
func readChunk(ctx context.Context, m *migration.Migration, number int) (chunk ledger.Chunk, pieces []piece, pending bool, err error) {
	err = m.Ledger.Do(ctx, func(tx ledger.Tx) (err error) {
		if chunk, pending, err = ledger.Pending.Get(ctx, tx, ledger.Number(number), drivers.Unlocked); err != nil {
			return err
		}
		var numbers []int
		for _, part := range chunk.Pieces {
			numbers = append(numbers, part.Table)
		}
		tables, err := tx.Numbered(ctx, numbers)
		if err != nil {
			return err
		}
		for _, part := range chunk.Pieces {
			table, found := tables[part.Table]
			if !found || table.Generation != part.Generation {
				continue
			}
			if migration.NeedsKey(table.Plan.Redact) { // each worker has a key of its own
				head, err := tx.Head(ctx, drivers.Unlocked)
				if err = cmp.Or(err, m.CheckKey(head, table.Plan.Redact)); err != nil {
					return err
				}
			}
			pieces = append(pieces, piece{Table: table, keys: part.Range})
		}
		return nil
	}, ledger.WantHead)
	return chunk, pieces, pending, err
}

func copyPiece(ctx context.Context, m *migration.Migration, tx ledger.Tx, p *piece, again bool, pace *pacer) (err error) {
	if p.copied {
		return nil
	}
	if err := migration.At(ctx, "chunk.start."+p.Name); err != nil {
		return err
	}
	if again {
		if err := tx.Clear(ctx, &p.Plan.To, p.keys); err != nil {
			return err
		}
	}
	from, table, err := m.FromSeed(ctx, p.Plan, p.Seed)
	if err == nil {
		p.moved, err = move(ctx, from, tx, table, p.keys, pace)
	}
	return err
}

func record(ctx context.Context, writer *ledger.Writer, tx ledger.Tx, chunk ledger.Chunk, pieces []piece) error {
	states := make([]ledger.State, len(pieces))
	for i, p := range pieces {
		states[i] = p.State
	}
	if err := tx.LockChunk(ctx, chunk, states); err != nil {
		return err
	}
	if _, err := writer.Check(ctx, tx); err != nil {
		return err
	}
	again := chunk.Again
	chunk.Again = false
	if err := tx.Finish(ctx, chunk); err != nil {
		return err
	}
	err := tx.ChangeEach(ctx, states, func(i int, state *ledger.State) {
		p := &pieces[i]
		state.Rows, state.Since = state.Rows+p.moved.Rows, cmp.Or(p.moved.At, state.Since)
		if state.ChunksDone++; state.ChunksDone == state.Chunks {
			p.miscount = p.Plan.From.CheckCount(state.Rows)
		}
		for policy, count := range p.moved.Changed {
			if state.Changed == nil {
				state.Changed = map[string]int64{}
			}
			if !again {
				state.Changed[policy] += count
			}
		}
	})
	if err != nil {
		return err
	}
	if err := tx.Tally(ctx, 0, 1); err != nil {
		return err
	}
	return writer.Leave(ctx, tx)
}

// park records why the chunk failed. The writer's own connection may not have survived the failure.
func park(ctx context.Context, m *migration.Migration, writer *ledger.Writer, chunk ledger.Chunk, failed *piece, refusal *drivers.Refusal) (Copied, error) {
	if failed.Seed != "" {
		refusal = migration.BlameSeed(m.ID, failed.Plan, refusal)
	}
	err := m.Ledger.Do(ctx, func(tx ledger.Tx) error {
		if _, err := writer.Check(ctx, tx); err != nil {
			return err
		}
		last, _, err := ledger.Failures.Get(ctx, tx, chunk.Key(), drivers.Unlocked)
		if err != nil {
			return err
		}
		if err := writer.Leave(ctx, tx); err != nil {
			return err
		}
		return ledger.Failures.Put(ctx, tx, chunk.Key(), ledger.Failure{
			Chunk: chunk.Number, Table: failed.Number, Range: describe(failed.Plan, failed.keys),
			Attempts: last.Attempts + 1, Refusal: *refusal,
		})
	})
	return Copied{Label: failed.Name, Parked: refusal.Error()}, err
}

func describe(planned *plan.Table, keys drivers.Range) string {
	table := &planned.From
	bound := func(values drivers.Row) string {
		parts := make([]string, len(values))
		for i, value := range values {
			column := table.Columns[table.Key[i]]
			parts[i] = column.Name + " = " + drivers.Show(column.Type, value)
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	switch {
	case keys.Part != "":
		return keys.Part
	case keys.Low == nil && keys.High == nil:
		return "the whole table"
	case planned.HidesKey:
		return "a range of keys"
	case keys.Low == nil:
		return "up to " + bound(keys.High)
	case keys.High == nil:
		return "after " + bound(keys.Low)
	}
	return "after " + bound(keys.Low) + " up to " + bound(keys.High)
}
