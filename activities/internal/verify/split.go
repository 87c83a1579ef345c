package verify

import (
	"context"
	"math/big"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// Range is the rows whose first key column lies above one integer and up to another. An empty
// end is open, so the zero Range is a whole table.
type Range struct {
	Above string `json:"above,omitempty"`
	UpTo  string `json:"up_to,omitempty"`
}

// Split cuts a table into ranges of about so many rows, which together hold every key there can be.
// Only integers are in the same order on every server, so any other table is one range.
func (p Pair) Split(ctx context.Context, table *plan.Table, rows int64) ([]Range, error) {
	queries := p.Source.Queries()
	if queries == nil || !splits(table) || table.From.Rows <= rows {
		return []Range{{}}, nil
	}
	first, last, err := queries.Span(ctx, &table.From)
	least, some := new(big.Int).SetString(first, 10)
	greatest, _ := new(big.Int).SetString(last, 10)
	if err != nil || !some {
		return []Range{{}}, err
	}
	// Where keys are dense, arithmetic saves a walk along the index.
	const sparse = 4
	span := new(big.Int).Sub(greatest, least)
	dense := span.Cmp(big.NewInt(table.From.Rows*sparse)) <= 0
	pieces := (table.From.Rows + rows - 1) / rows

	ranges := []Range{{}}
	for cut := first; ; {
		if dense {
			least.Add(least, big.NewInt(span.Int64()/pieces+1))
			if cut = least.String(); least.Cmp(greatest) >= 0 {
				return ranges, nil
			}
		} else if cut, err = queries.Step(ctx, &table.From, cut, rows); err != nil || cut == "" {
			return ranges, err
		}
		ranges[len(ranges)-1].UpTo = cut
		ranges = append(ranges, Range{Above: cut})
	}
}

// splits reports whether the key begins with an integer, by which the target too finds every row quickly.
func splits(table *plan.Table) bool {
	if table.Absent || !table.Keyed() {
		return false
	}
	from, to := table.From.Columns[table.From.Key[0]], table.To.Columns[table.From.Key[0]]
	indexed := slices.ContainsFunc(table.To.Indexes, func(index drivers.Index) bool {
		return index.Method == "" && index.Where == "" && len(index.Parts) > 0 && index.Parts[0].Column == to.Name
	})
	return indexed && !to.Nullable && from.Type.Kind == drivers.Integer &&
		(to.Type.Kind == drivers.Integer || to.Type.Kind == drivers.Decimal)
}
