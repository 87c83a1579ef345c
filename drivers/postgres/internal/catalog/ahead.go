package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
)

// unasked are the queries of Read that take no argument, and so can share a round trip.
var unasked = strings.Fields(`sequences objects_base objects_types objects_routines objects_views objects_attached foreign dependencies
	comments access security search_path role notes locale large_objects roles settings strays`)

// readAhead is a transaction, with the results of some queries by name.
type readAhead struct {
	tx      pgx.Tx
	results map[string]*pgconn.Result
}

func readTogether(ctx context.Context, tx pgx.Tx, names []string) (readAhead, error) {
	ahead, statements := readAhead{tx, map[string]*pgconn.Result{}}, make([]postgresconn.Statement, len(names))
	for i, name := range names {
		sql, err := text(name)
		if err != nil {
			return ahead, err
		}
		ahead.results[name] = &pgconn.Result{}
		statements[i] = postgresconn.Statement{SQL: sql, Read: postgresconn.Into(ahead.results[name])}
	}
	if passed, err := postgresconn.Pipeline(ctx, tx.Conn().PgConn(), statements); err != nil {
		return ahead, fmt.Errorf("read %s: %w", names[passed], err)
	}
	return ahead, nil
}

func (a readAhead) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return a.tx.Query(ctx, sql, args...)
}

func collect[T any](ahead readAhead, name string) (found []T, err error) {
	result := ahead.results[name]
	found = make([]T, len(result.Rows))
	for i, values := range result.Rows {
		if found[i], err = pgx.RowToStructByPos[T](heldRow{ahead.tx.Conn().TypeMap(), result.FieldDescriptions, values}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// heldRow is a pgx.CollectableRow of a result that has been read whole.
type heldRow struct {
	types  *pgtype.Map
	fields []pgconn.FieldDescription
	values [][]byte
}

func (r heldRow) FieldDescriptions() []pgconn.FieldDescription { return r.fields }
func (r heldRow) RawValues() [][]byte                          { return r.values }
func (r heldRow) Scan(into ...any) error                       { return pgx.ScanRow(r.types, r.fields, r.values, into...) }
func (heldRow) Values() ([]any, error)                         { return nil, errors.ErrUnsupported }
