package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
)

// createNotice makes the triggers' function. Its upsert changes nothing, but locks the record.
// A role that may call it could write records, so none but its owner may.
const createNotice = `SELECT pg_advisory_xact_lock(hashtext('penstock.watch'));
DO $do$ BEGIN IF to_regprocedure('penstock.notice_write()') IS NULL THEN
  CREATE FUNCTION penstock.notice_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  BEGIN
    IF to_regclass('penstock.ledger') IS NOT NULL THEN
      INSERT INTO penstock.ledger
      SELECT TG_ARGV[0], '` + drivers.ForeignWrite + `', n || '/' || pg_backend_pid(), convert_to(n, 'UTF8') FROM unnest(string_to_array(TG_ARGV[1], ' ')) n
      ON CONFLICT (migration, kind, key) DO UPDATE SET value = excluded.value WHERE false;
    END IF;
    RETURN NULL;
  END $$;
  REVOKE ALL ON FUNCTION penstock.notice_write() FROM PUBLIC;
END IF; END $do$`

// dropNotice leaves the function while a trigger uses it. The lock waits for a trigger that is being made.
const dropNotice = `SELECT pg_advisory_xact_lock(hashtext('penstock.watch'));
DO $$ BEGIN DROP FUNCTION IF EXISTS penstock.notice_write();
EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN NULL; END $$`

// watched has the tables $2 and their partitions, each of which can be written by its own name,
// and the start of the arguments that a trigger of the migration $1 has.
const watched = `
WITH RECURSIVE under (top, oid, part) AS (
  SELECT t.place::int - 1, to_regclass(t.name)::oid, true FROM unnest($2::text[]) WITH ORDINALITY t (name, place)
  UNION SELECT u.top, c.oid, c.relispartition FROM under u JOIN pg_inherits i ON i.inhparent = u.oid JOIN pg_class c ON c.oid = i.inhrelid),
watched AS (
  SELECT u.top, c.oid, c.relowner, c.relkind, g.tgenabled, g.tgargs, convert_to($1, getdatabaseencoding()) || '\x00'::bytea AS start
  FROM under u JOIN pg_class c ON c.oid = u.oid LEFT JOIN pg_trigger g ON (g.tgrelid, g.tgname) = (c.oid, '_penstock_watch') WHERE u.part),
notice AS (
  SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE (n.nspname, p.proname) = ('penstock', 'notice_write'))`

// toWatch gives a table the numbers $3 of those that inherit from it too: a statement on it
// changes their rows, and fires none of their statement triggers.
const toWatch = watched + `,
reach AS (
  SELECT u.top, string_agg(($3::int[])[own.top + 1]::text, ' ' ORDER BY own.top) AS numbers
  FROM under u JOIN under own ON own.part AND own.oid = u.oid AND own.oid = to_regclass(($2::text[])[own.top + 1]) GROUP BY 1)
SELECT w.top, w.oid::regclass::text, r.numbers,
  w.relkind IN ('r', 'p') AND pg_has_role(w.relowner, 'USAGE') AND coalesce((SELECT has_function_privilege(oid, 'EXECUTE') FROM notice),
    (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = 'penstock'), false),
  coalesce(w.tgenabled = 'A' AND w.tgargs = w.start || convert_to(r.numbers, 'UTF8') || '\x00'::bytea, false)
FROM watched w JOIN reach r USING (top) ORDER BY 1, 2`

const toUnwatch = watched + `
SELECT ARRAY(SELECT oid::regclass::text FROM watched WHERE position(start IN tgargs) = 1), EXISTS (SELECT FROM notice),
  EXISTS (SELECT FROM notice JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, notice.oid))`

// watchScript is a transaction of its own for each table, so that it never holds one while it waits for another.
func watchScript(table, wait, change string) string {
	return "BEGIN; " + postgresconn.Briefly(table, wait) + "; " + change + "; COMMIT;"
}

func (s *session) Watch(ctx context.Context, migration string, tables map[drivers.Name]int) ([]drivers.Name, error) {
	names := slices.SortedFunc(maps.Keys(tables), func(a, b drivers.Name) int { return tables[a] - tables[b] })
	rows, _ := s.conn.Query(ctx, toWatch, migration, postgresconn.QuoteNames(names), slices.Sorted(maps.Values(tables))) // the rows carry the error
	var script strings.Builder
	var at int
	var table, numbers string
	var may, stands bool
	whole := map[drivers.Name]bool{}
	_, err := pgx.ForEachRow(rows, []any{&at, &table, &numbers, &may, &stands}, func() error {
		if so, seen := whole[names[at]]; so || !seen {
			whole[names[at]] = may || stands
		}
		if may && !stands {
			create := postgresconn.ReplaceTrigger(s.conn.PgConn(), "_penstock_watch", table,
				fmt.Sprintf("%s EXECUTE FUNCTION penstock.notice_write(%s, '%s')", postgresconn.ByOthers, postgresconn.Literal(migration), numbers))
			script.WriteString(watchScript(table, "3s", "SELECT pg_advisory_xact_lock_shared(hashtext('penstock.watch')); "+create))
		}
		return nil
	})
	if err == nil && script.Len() > 0 {
		err = s.script(ctx, "BEGIN; "+createNotice+"; COMMIT;"+script.String())
	}
	if postgresconn.Code(err) == "42883" {
		err = drivers.Transient(errors.New("another migration has just removed the function that watches the tables"))
	}
	return slices.DeleteFunc(names, func(name drivers.Name) bool { return whole[name] }), postgresconn.Classify(err)
}

func (s *session) Unwatch(ctx context.Context, migration string, tables []drivers.Name) error {
	var standing []string
	var function, used bool
	err := s.conn.QueryRow(ctx, toUnwatch, migration, postgresconn.QuoteNames(tables)).Scan(&standing, &function, &used)
	if err != nil || !function || used && len(standing) == 0 {
		return postgresconn.Classify(err)
	}
	var script strings.Builder
	for _, table := range standing {
		script.WriteString(watchScript(table, "200ms", "DROP TRIGGER IF EXISTS _penstock_watch ON "+table))
	}
	return postgresconn.Classify(s.script(ctx, script.String()+"SET LOCAL lock_timeout = '3s'; "+dropNotice))
}

// script runs transactions in one round trip, and leaves none open.
func (s *session) script(ctx context.Context, sql string) error {
	err := s.exec(ctx, sql)
	if err != nil {
		_ = s.exec(ctx, "ROLLBACK") // a connection that cannot is closed by its pool
	}
	return err
}
