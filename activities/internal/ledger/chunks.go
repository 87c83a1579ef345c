package ledger

import (
	"context"
	"strconv"

	"github.com/penstock-db/penstock/drivers"
)

// Chunk is what one transaction copies: a range of one table, or several small tables.
type Chunk struct {
	Number int     `json:"number"`
	Label  string  `json:"label"`
	Pieces []Piece `json:"pieces"`
	// Again says that the target holds an earlier copy of the range, to be removed first.
	Again bool `json:"again,omitempty"`
	// Rows is how many were copied, once the chunk is done.
	Rows int64 `json:"rows,omitempty"`
}

// Piece is a range of one generation of a table. It is void once the table has another.
type Piece struct {
	Table      int           `json:"table"`
	Generation int           `json:"generation"`
	Range      drivers.Range `json:"range"`
}

// Failure is why a chunk is parked. Range and the refusal may hold keys and values.
type Failure struct {
	Chunk    int             `json:"chunk"`
	Table    int             `json:"table"`
	Range    string          `json:"range,omitempty"`
	Attempts int             `json:"attempts"`
	Refusal  drivers.Refusal `json:"refusal"`
	// Retried says that the chunk has been handed out again since.
	Retried bool `json:"retried,omitempty"`
}

// A chunk is in Pending or in Done. It moves in the transaction that writes its rows.
var (
	Pending  = Working[Chunk]("pending")
	Done     = Working[Chunk]("done")
	Failures = Working[Failure]("failure")
)

// Key is the chunk's key in Pending, Done and Failures.
func (c Chunk) Key() string { return Number(c.Number) }

// ChunkRoles starts the role of every writer of a chunk.
const ChunkRoles = "chunk-"

// Role is the role of the chunk's writer.
func (c Chunk) Role() string { return ChunkRoles + strconv.Itoa(c.Number) }

// LockChunk takes at once all the locks that the record of a chunk needs. The head's comes before any other, for everyone.
func (tx Tx) LockChunk(ctx context.Context, chunk Chunk, tables []State) error {
	keys := make([]string, len(tables))
	for i, table := range tables {
		keys[i] = Number(table.Number)
	}
	return tx.lock(ctx, heads.locking(tx, drivers.Shared, only), Pending.locking(tx, drivers.Exclusive, chunk.Key()),
		states.locking(tx, drivers.Exclusive, keys...), tallies.locking(tx, drivers.Exclusive, only))
}

// Finish moves a chunk from Pending to Done. It fails with ErrSuperseded if another has.
func (tx Tx) Finish(ctx context.Context, chunk Chunk) error {
	_, pending, err := Pending.Get(ctx, tx, chunk.Key(), drivers.Exclusive)
	if err != nil {
		return err
	}
	if !pending {
		return ErrSuperseded
	}
	if err := Pending.Remove(ctx, tx, chunk.Key()); err != nil {
		return err
	}
	if err := Failures.Remove(ctx, tx, chunk.Key()); err != nil {
		return err
	}
	return Done.Put(ctx, tx, chunk.Key(), chunk)
}
