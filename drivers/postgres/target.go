package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
	"github.com/penstock-db/penstock/drivers/postgres/internal/catalog"
	"github.com/penstock-db/penstock/drivers/postgres/internal/shape"
)

type target struct {
	pool *postgresconn.Pool
	// replica says that the role may keep triggers and foreign keys from acting on its writes.
	replica bool
	// hasLedger says that the ledger's storage was there when it was last used.
	hasLedger atomic.Bool
}

const (
	// With synchronous_commit off, a crash would lose commits that the source has been told of.
	durable   = `SELECT pg_catalog.set_config('synchronous_commit', 'on', false) WHERE pg_catalog.current_setting('synchronous_commit') = 'off'`
	asReplica = "SET LOCAL session_replication_role = replica"
)

func openTarget(ctx context.Context, endpoint drivers.Endpoint) (drivers.Target, error) {
	pool, err := postgresconn.Open(ctx, endpoint, durable)
	if err != nil {
		return nil, err
	}
	t := &target{pool: pool}
	// Managed servers grant the setting in ways of their own, and some to SET alone, so only trying that tells.
	err = pool.With(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, asReplica+"; SELECT 1") // two statements make a transaction
		if t.replica = err == nil; postgresconn.Code(err) == "42501" {
			return nil
		}
		return err
	})
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return t, nil
}

func (t *target) Server() drivers.Server { return t.pool.Server() }

func (t *target) Close() error { return t.pool.Close() }

func (t *target) Shape(ctx context.Context, request drivers.ShapeRequest) (shaped drivers.Shape, err error) {
	err = inSnapshot(ctx, t.pool, func(tx pgx.Tx, major int) (err error) {
		shaped, err = shape.Shape(ctx, tx, shape.Target{Major: major, Replica: t.replica}, request)
		if err == nil {
			shaped.Limits, err = limits(ctx, tx)
		}
		return err
	})
	return shaped, err
}

func (t *target) Amend(change drivers.Alteration) drivers.Amendment { return shape.Amend(change) }

func (t *target) Tighten(table *drivers.Table) []drivers.Step { return shape.Tighten(table) }

const inspectTable = `
SELECT has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid), quote_ident(current_user),
  ARRAY(SELECT g.tgname::text FROM pg_trigger g
    WHERE (g.tgrelid = c.oid OR g.tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid))) AND NOT g.tgisinternal
      AND NOT (g.tgname ~ '^_penstock_' AND g.tgqual IS NOT NULL)
      AND (g.tgenabled = 'A' OR g.tgenabled = CASE WHEN $2 THEN 'R' ELSE 'O' END) ORDER BY 1),
  ARRAY(SELECT 'the foreign key ' || k.conname FROM pg_constraint k
      WHERE NOT $2 AND (k.confrelid = c.oid OR k.confrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))
        AND (k.confdeltype IN ('c', 'n', 'd') OR k.confupdtype IN ('c', 'n', 'd'))
    UNION SELECT 'the rule ' || r.rulename FROM pg_rewrite r
      WHERE r.ev_class = c.oid AND (r.ev_enabled = 'A' OR r.ev_enabled = CASE WHEN $2 THEN 'R' ELSE 'O' END) ORDER BY 1)
FROM pg_class c WHERE c.oid = $1::text::regclass`

func (t *target) Inspect(ctx context.Context, wanted []drivers.Name) (map[drivers.Name]drivers.Existing, error) {
	existing := map[drivers.Name]drivers.Existing{}
	err := inSnapshot(ctx, t.pool, func(tx pgx.Tx, major int) error {
		tables, err := catalog.Tables(ctx, tx, major, wanted)
		if err == nil && slices.Contains(wanted, drivers.LargeObjects) {
			existing[drivers.LargeObjects], err = catalog.LargeObjects(ctx, tx, major, wanted)
		}
		if err != nil || len(tables) == 0 {
			return err
		}
		proofs, err := catalog.Proofs(ctx, tx, tables)
		for _, table := range tables {
			if err == nil {
				existing[table.Name], err = t.inspect(ctx, tx, drivers.Existing{Table: table, Proofs: proofs[table.Name]})
			}
		}
		return err
	})
	return existing, err
}

func (t *target) inspect(ctx context.Context, tx pgx.Tx, found drivers.Existing) (drivers.Existing, error) {
	table, quoted := found.Table, postgresconn.QuoteName(found.Table.Name)
	var usable, filtered bool
	var role string
	var triggers, reaching []string
	if err := tx.QueryRow(ctx, inspectTable, quoted, t.replica).Scan(&usable, &filtered, &role, &triggers, &reaching); err != nil {
		return found, err
	}
	if len(reaching) > 0 {
		found.Reaches = &drivers.Refusal{
			Table: table.Name.String(), Cause: "would pass its changes on to other rows of the target, through " + strings.Join(reaching, ", ") + ".",
			Remedy: "Let penstock turn that off for its own writes: GRANT SET ON PARAMETER session_replication_role TO " + role,
		}
	}
	if len(triggers) > 0 {
		found.Reaches = &drivers.Refusal{
			Table: table.Name.String(), Cause: "has triggers on the target that would fire on copied rows: " + strings.Join(triggers, ", ") + ".",
			Remedy: "Turn them off meanwhile: ALTER TABLE " + quoted + " DISABLE TRIGGER USER",
		}
	}
	found.Analyze = []string{"ANALYZE " + quoted}
	if !usable || filtered {
		remedy := "Connect as its owner, or run: GRANT ALL ON " + quoted + " TO " + role
		if filtered {
			remedy = "Run: GRANT ALL ON " + quoted + " TO " + role + "; ALTER ROLE " + role + " BYPASSRLS"
		}
		found.Refusals = append(found.Refusals, drivers.Refusal{
			Table: table.Name.String(), Cause: "exists on the target, and the role may not read and write all of it.",
			Remedy: remedy,
		})
		return found, nil
	}
	// Rolling back to the savepoint frees the table's lock, of which a server has only so many.
	results, err := tx.Conn().PgConn().Exec(ctx, "SAVEPOINT look; SELECT FROM "+postgresconn.Rows(&table)+" LIMIT 1; ROLLBACK TO look; RELEASE look").ReadAll()
	if err != nil {
		return found, err
	}
	found.HasRows = results[1].CommandTag.RowsAffected() > 0
	return found, nil
}

const endSessions = `BEGIN LOOP
	PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE ` + postgresconn.SessionID + ` IN (%s);
	EXIT WHEN NOT FOUND;
	PERFORM pg_sleep(0.002), pg_stat_clear_snapshot();
END LOOP; END`

func (t *target) End(ctx context.Context, sessions ...string) error {
	if len(sessions) == 0 {
		return nil
	}
	return t.pool.With(ctx, func(conn *pgx.Conn) error {
		return conn.PgConn().Exec(ctx, "DO "+postgresconn.Literal(fmt.Sprintf(endSessions, strings.Join(literals(sessions, "%s"), ", ")))).Close()
	})
}
