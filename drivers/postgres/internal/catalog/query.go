package catalog

import (
	"context"
	"embed"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"
)

//go:embed queries
var queries embed.FS

// macros are what the queries share, each written NAME(argument).
var (
	macros = map[string]string{
		// A schema of the user's.
		"USERS": `%[1]s.nspname !~ '^(pg_|information_schema$|penstock$|_penstock_)'`,
		// An object that a user made by itself: not built in, nor a part of an extension or of another object.
		"OURS": `(%[1]s.oid >= 16384 AND NOT EXISTS (SELECT FROM pg_depend own WHERE own.classid = %[1]s.tableoid
			AND own.objid = %[1]s.oid AND own.objsubid = 0 AND own.deptype IN ('e', 'i')))`,
		"OPTIONS": `CASE WHEN %[1]s IS NOT NULL THEN
			(SELECT string_agg(format('%%I=%%L', option_name, option_value), ', ') FROM pg_options_to_table(%[1]s)) END`,
		// The ALTER COLUMN actions for a row of pg_attribute.
		"TUNING": `array_remove(ARRAY[
			CASE WHEN %[1]s.attstorage <> (SELECT typstorage FROM pg_type WHERE oid = %[1]s.atttypid) THEN 'SET STORAGE ' ||
				CASE %[1]s.attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END END,
			CASE NEWER(%[1]s.attcompression) WHEN 'p' THEN 'SET COMPRESSION pglz' WHEN 'l' THEN 'SET COMPRESSION lz4' END,
			CASE WHEN %[1]s.attstattarget >= 0 THEN 'SET STATISTICS ' || %[1]s.attstattarget END,
			'SET (' || nullif(array_to_string(%[1]s.attoptions, ', '), '') || ')'], NULL)`,
		// What the type regcollation prints, which version 12 lacks.
		"COLLATION_NAME": `(SELECT concat(nullif(cn.collnamespace, 'pg_catalog'::regnamespace)::regnamespace || '.', quote_ident(cn.collname))
			FROM pg_collation cn WHERE cn.oid = %[1]s)`,
		"OPERATOR_NAME": `(SELECT format('OPERATOR(%%s.%%s)', op.oprnamespace::regnamespace, op.oprname) FROM pg_operator op WHERE op.oid = %[1]s)`,
	}
	macroCall = regexp.MustCompile(`\b(USERS|OURS|OPTIONS|TUNING|COLLATION_NAME|OPERATOR_NAME)\(([\w.]+)\)`)
	// NEWER(row.column) is a column that an older server lacks. There the name finds the outer one, a NULL of type text.
	newerCall = regexp.MustCompile(`\bNEWER\((\w+)\.(\w+)\)`)
)

// Querier is a connection or a transaction whose search path is empty, so that it prints qualified names.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// exists reports whether a query gives a row.
func exists(ctx context.Context, db Querier, query string) (bool, error) {
	rows, _ := db.Query(ctx, "SELECT EXISTS ("+query+"\n)") // the rows carry the error
	return pgx.CollectOneRow(rows, pgx.RowTo[bool])
}

// text returns queries/name.sql with its macros written out.
func text(name string) (string, error) {
	stored, err := queries.ReadFile("queries/" + name + ".sql")
	sql := macroCall.ReplaceAllStringFunc(string(stored), func(call string) string {
		parts := macroCall.FindStringSubmatch(call)
		return fmt.Sprintf(macros[parts[1]], parts[2])
	})
	return newerCall.ReplaceAllString(sql, "(SELECT (SELECT $2 FROM (SELECT $1.*) has) FROM (SELECT NULL AS $2) lacks)"), err
}

// fetch runs such a query and fills the fields of each T in the order of the columns.
func fetch[T any](ctx context.Context, db Querier, name string, args ...any) (found []T, err error) {
	if ahead, read := db.(readAhead); read && ahead.results[name] != nil {
		found, err = collect[T](ahead, name)
	} else if sql, unknown := text(name); unknown != nil {
		err = unknown
	} else {
		rows, _ := db.Query(ctx, sql, args...) // the rows carry the error
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return found, nil
}
