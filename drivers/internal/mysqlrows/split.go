package mysqlrows

import (
	"context"
	"fmt"
	"strconv"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/mysqlconn"
	"github.com/penstock-db/penstock/drivers/internal/mysqlwire"
)

// Split cuts a table into ranges. No estimate, however stale, makes one hold more than twice the
// rows. One query passes over at most stride rows.
func Split(ctx context.Context, conn *mysqlwire.Conn, table *drivers.Table, rows, stride int64) ([]drivers.Range, error) {
	if len(table.Key) == 0 {
		return []drivers.Range{{Rows: table.Rows}}, nil
	}
	rows = max(rows, 1)
	if ranges, err := splitDense(ctx, conn, table, rows); ranges != nil || err != nil {
		return ranges, err
	}
	var ranges []drivers.Range
	var low, at drivers.Row
	for passed := int64(0); ; {
		step := min(rows-passed, stride)
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d, 1", BoundColumns(table),
			mysqlconn.Quote(table.Name.Name), Within(table, drivers.Range{Low: at}), KeyOrder(table), step-1)
		at = nil
		if _, err := conn.Query(ctx, query, func(row drivers.Row) error { at = row.Clone(); return nil }); err != nil {
			return nil, err
		}
		if at == nil {
			return append(ranges, drivers.Range{Low: low, Rows: min(max(table.Rows-rows*int64(len(ranges)), passed), rows)}), nil
		}
		if passed += step; passed == rows {
			ranges, low, passed = append(ranges, drivers.Range{Low: low, High: at, Rows: rows}), at, 0
		}
	}
}

// splitDense cuts an integer key that has few gaps by arithmetic, which spares a pass over the table.
func splitDense(ctx context.Context, conn *mysqlwire.Conn, table *drivers.Table, rows int64) ([]drivers.Range, error) {
	if len(table.Key) != 1 || table.Columns[table.Key[0]].Type.Kind != drivers.Integer || table.Rows <= rows {
		return nil, nil
	}
	ends, err := conn.Strings(ctx, fmt.Sprintf("SELECT MIN(%[1]s), MAX(%[1]s) FROM %s", KeyOrder(table), mysqlconn.Quote(table.Name.Name)))
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	least, lowErr := strconv.ParseInt(ends[0][0], 10, 62)
	greatest, highErr := strconv.ParseInt(ends[0][1], 10, 62)
	span := greatest - least + 1
	if lowErr != nil || highErr != nil || span > 2*table.Rows || table.Columns[table.Key[0]].Type.Max != "" {
		return nil, nil //nolint:nilerr // the table is empty or its keys are huge, so the caller walks it
	}
	count := (min(span, table.Rows) + rows - 1) / rows
	width := (span + count - 1) / count
	var ranges []drivers.Range
	var low drivers.Row
	for end := least - 1 + width; end < greatest; end += width {
		high := drivers.Row{strconv.AppendInt(nil, end, 10)}
		ranges, low = append(ranges, drivers.Range{Low: low, High: high, Rows: min(table.Rows/count, width)}), high
	}
	return append(ranges, drivers.Range{Low: low, Rows: min(table.Rows/count, width)}), nil
}
