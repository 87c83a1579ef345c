// Package verify runs one verification: it cuts the tables into parts, compares each part, and adds
// their outcomes up to a report. All that may hold a key stays in a Store.
package verify

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/verify/compare"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Run is one verification, connected.
type Run struct {
	Pair compare.Pair
	// Replica, if set, stands in for the source where a part is compared.
	Replica drivers.Verifier
	Store   Store
	Depth   spec.Depth
	// Suspect is set while the source is followed. A row that differs is then no mismatch yet:
	// its key goes here, for the applier to compare again.
	Suspect func(ctx context.Context, table Table, keys []drivers.Key) error

	// equal has the tables of the part in hand that need no comparison of their own.
	equal map[*plan.Table]compare.Tally
}

// Table is a table to verify. Number and Generation are the ledger's, where there is one.
type Table struct {
	Number     int         `json:"number"`
	Generation int         `json:"generation,omitempty"`
	Plan       *plan.Table `json:"plan"`
	// Depth takes the place of the verification's, if it is set.
	Depth spec.Depth `json:"depth,omitempty"`
	// Cause says why the table cannot be examined, if that is known beforehand.
	Cause *drivers.Refusal `json:"cause,omitempty"`
}

// piece is a range of a table.
type piece struct {
	Table
	Range compare.Range `json:"range,omitzero"`
	// First marks one piece of each table, which speaks for its structure.
	First bool  `json:"first,omitempty"`
	Seed  int32 `json:"seed,omitempty"`
}

// part is what one activity compares: a range, or several small tables.
type part []piece

const (
	// partRows is about how many rows a part holds, unless the spec's chunks are smaller.
	partRows = 500_000
	// countedRows takes its place where rows are only counted.
	countedRows = 100 * partRows
	// partBytes keeps a part of wide rows as short as one of narrow ones.
	partBytes = 256 << 20
	// A table costs about as much as this many rows, however few it has.
	tableRows = 2000
)

// Begin forgets any earlier verification in the store, plans the parts, and returns their number.
func (p Run) Begin(ctx context.Context, tables []Table, chunkRows int64) (int, error) {
	began := time.Now().UTC()
	tables = slices.Clone(tables)
	slices.SortStableFunc(tables, func(a, b Table) int { return cmp.Compare(b.Plan.From.Rows, a.Plan.From.Rows) })
	var parts []part
	var shared part
	var sharedRows, sharedBytes int64
	seed := rand.Int32()
	for _, table := range tables {
		from := &table.Plan.From
		ranges := []compare.Range{{}}
		if table.Cause == nil && !p.defers(table) {
			rows := min(cmp.Or(chunkRows, partRows), max(1, partBytes/(from.Bytes/(from.Rows+1)+1)))
			// A server counts a whole table faster than its ranges. Under live writes, a count may become a comparison.
			if p.Depth == spec.DepthCount && p.Suspect == nil {
				rows = cmp.Or(chunkRows, countedRows)
			}
			split, err := p.Pair.Split(ctx, table.Plan, max(rows, tableRows))
			if err != nil && !lasting(ctx, err) {
				return 0, err
			}
			if err == nil { // otherwise reading the table meets the same error, and reports it
				ranges = split
			}
		}
		if len(ranges) > 1 {
			for i, r := range ranges {
				parts = append(parts, part{{Table: table, Range: r, First: i == 0, Seed: seed}})
			}
			continue
		}
		shared = append(shared, piece{Table: table, First: true, Seed: seed})
		sharedRows, sharedBytes = sharedRows+from.Rows+tableRows, sharedBytes+from.Bytes
		if sharedRows >= partRows/2 || sharedBytes >= partBytes/2 {
			parts, shared, sharedRows, sharedBytes = append(parts, shared), nil, 0, 0
		}
	}
	if len(shared) > 0 {
		parts = append(parts, shared)
	}
	return len(parts), p.save(ctx, began, parts)
}

func (p Run) save(ctx context.Context, began time.Time, parts []part) (err error) {
	records := make([]Record, len(parts)+1)
	records[len(parts)], err = newRecord(kindStart, 0, began)
	for i := 0; err == nil && i < len(parts); i++ {
		records[i], err = newRecord(kindPart, i, parts[i])
	}
	if err != nil {
		return err
	}
	return p.Store.Reset(ctx, records...)
}

// defers reports whether the table is stale by design until its last load, after which it is compared.
func (p Run) defers(table Table) bool { return p.Suspect != nil && table.Plan.Unstreamed != "" }

// lasting reports whether an error would come again.
func lasting(ctx context.Context, err error) bool {
	return ctx.Err() == nil && !drivers.IsTransient(err)
}
