package postgres

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
	"github.com/penstock-db/penstock/drivers/postgres/internal/acl"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// closeLedger takes back what default privileges give: the ledger holds keys and values of rows.
var closeLedger = acl.Close(native.Access{Kind: native.OnSchema, Identity: "penstock"}) + ";" +
	acl.Close(native.Access{Kind: native.OnTable, Identity: "penstock.ledger"})

func (s *session) OpenLedger(ctx context.Context, create bool) (bool, error) {
	if !create && s.target.hasLedger.Load() {
		return true, nil
	}
	exists, err := s.openLedger(ctx, create)
	s.target.hasLedger.Store(exists && err == nil)
	return exists, err
}

func (s *session) openLedger(ctx context.Context, create bool) (bool, error) {
	const exists = `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'penstock'),
		EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE (n.nspname, c.relname) = ('penstock', 'ledger'))`
	var schema, table bool
	if err := s.conn.QueryRow(ctx, exists).Scan(&schema, &table); err != nil || !create {
		return table, postgresconn.Classify(err)
	}
	if table {
		return true, postgresconn.Classify(s.exec(ctx, closeLedger))
	}
	return true, s.inTransaction(ctx, "SELECT pg_advisory_xact_lock(hashtext('penstock.ledger'))", func() error {
		if err := s.conn.QueryRow(ctx, exists).Scan(&schema, &table); err != nil || table {
			return err
		}
		sql := `CREATE TABLE penstock.ledger (
			migration text COLLATE "C", kind text COLLATE "C", key text COLLATE "C", value bytea NOT NULL,
			PRIMARY KEY (migration, kind, key));` + closeLedger
		if !schema {
			sql = "CREATE SCHEMA penstock;" + sql
		}
		return s.exec(ctx, sql)
	})
}

// DropLedger leaves the schema if anything else is in it.
func (s *session) DropLedger(ctx context.Context, kind string) error {
	defer s.target.hasLedger.Store(false)
	return s.inTransaction(ctx, "SELECT pg_advisory_xact_lock(hashtext('penstock.ledger')); LOCK TABLE penstock.ledger", func() error {
		var used bool
		if err := s.conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM penstock.ledger WHERE kind = $1)", kind).Scan(&used); err != nil || used {
			return err
		}
		return s.exec(ctx, "DROP TABLE penstock.ledger; DO $$ BEGIN DROP SCHEMA penstock; "+
			"EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN NULL; END $$")
	})
}

var locks = map[drivers.Lock]string{drivers.Shared: " FOR SHARE", drivers.Exclusive: " FOR UPDATE"}

// ofLedger classifies the error of statements on the ledger.
func (t *tx) ofLedger(err error) error {
	if code := postgresconn.Code(err); code == "42P01" || code == "3F000" {
		t.target.hasLedger.Store(false)
		return drivers.ErrLedgerGone
	}
	return postgresconn.Classify(err)
}

// array is a parameter of the type text[] or bytea[].
func array[T string | []byte](t *tx, oid uint32, values []T) []byte {
	encoded, _ := t.conn.TypeMap().Encode(oid, pgtype.BinaryFormatCode, append([]T{}, values...), nil) // neither type can fail
	return encoded
}

func (t *tx) texts(values ...string) []byte { return array(t, pgtype.TextArrayOID, values) }

// query writes an ask. No two versions of a row have the same xmin and ctid, so a sum reads no value.
func (t *tx) query(ask drivers.Ask) postgresconn.Statement {
	s := postgresconn.Statement{Params: [][]byte{append([]byte{}, ask.Migration...), t.texts(ask.Kinds...)}, Formats: []int16{pgtype.BinaryFormatCode}}
	where := " FROM penstock.ledger WHERE migration = $1 AND kind = ANY ($2::text[])"
	if ask.Keys != nil {
		where, s.Params = where+" AND key = ANY ($3::text[])", append(s.Params, t.texts(ask.Keys...))
	} else if ask.After != "" {
		where, s.Params = where+" AND key > $3", append(s.Params, []byte(ask.After))
	}
	if s.SQL = "SELECT kind, key, value" + where + " ORDER BY 1, 2"; ask.Sum {
		s.SQL = "SELECT kind, '', sum(hashtextextended(concat(xmin, ctid), 0))::text" + where + " GROUP BY 1"
	}
	if ask.Limit > 0 {
		s.SQL += fmt.Sprint(" LIMIT ", ask.Limit)
	}
	s.SQL += locks[ask.Lock]
	return s
}

func (t *tx) Fetch(ctx context.Context, asks ...drivers.Ask) ([][]drivers.Record, error) {
	answers, statements := make([][]drivers.Record, len(asks)), make([]postgresconn.Statement, len(asks))
	for i, ask := range asks {
		if ask.Lock != drivers.Unlocked {
			t.hold()
		}
		statements[i] = t.query(ask)
		statements[i].Read = postgresconn.EachRow(func(row [][]byte) error {
			answers[i] = append(answers[i], drivers.Record{Migration: ask.Migration, Kind: string(row[0]), Key: string(row[1]), Value: bytes.Clone(row[2])})
			return nil
		})
	}
	_, err := t.flush(ctx, statements...)
	return answers, t.ofLedger(err)
}

func (t *tx) insert(records []drivers.Record, conflict string) postgresconn.Statement {
	var migrations, kinds, keys []string
	var values [][]byte
	for _, record := range records {
		migrations, kinds = append(migrations, record.Migration), append(kinds, record.Kind)
		keys, values = append(keys, record.Key), append(values, record.Value)
	}
	return postgresconn.Statement{
		SQL:    "INSERT INTO penstock.ledger SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[]) ON CONFLICT " + conflict,
		Params: [][]byte{t.texts(migrations...), t.texts(kinds...), t.texts(keys...), array(t, pgtype.ByteaArrayOID, values)},
	}
}

func (t *tx) Put(_ context.Context, records ...drivers.Record) error {
	t.hold(t.insert(records, "(migration, kind, key) DO UPDATE SET value = excluded.value"))
	return nil
}

func (t *tx) Claim(ctx context.Context, record drivers.Record) (bool, error) {
	var result pgconn.Result
	claim := t.insert([]drivers.Record{record}, "DO NOTHING")
	claim.Read = postgresconn.Into(&result)
	t.hold(claim)
	_, err := t.flush(ctx)
	return result.CommandTag.RowsAffected() == 1, t.ofLedger(err)
}

func (t *tx) Remove(_ context.Context, migration, kind string, keys []string) error {
	s := postgresconn.Statement{SQL: "DELETE FROM penstock.ledger WHERE migration = $1 AND kind = $2", Params: [][]byte{append([]byte{}, migration...), []byte(kind)}}
	if keys != nil {
		s.SQL, s.Params = s.SQL+" AND key = ANY ($3::text[])", append(s.Params, t.texts(keys...))
	}
	t.hold(s)
	return nil
}

const isSeen = "(migration, kind, key, value) = ($1::text, $2::text, $3::text, $4::bytea)"

func (s *session) Replace(ctx context.Context, seen drivers.Record, value []byte) (bool, error) {
	return s.swap(ctx, "UPDATE penstock.ledger SET value = $5 WHERE "+isSeen, append(fields(seen), value))
}

func (s *session) ClaimWhile(ctx context.Context, seen, record drivers.Record) (bool, error) {
	const claim = "INSERT INTO penstock.ledger SELECT $5::text, $6::text, $7::text, $8::bytea FROM penstock.ledger WHERE " + isSeen + " FOR SHARE ON CONFLICT DO NOTHING"
	return s.swap(ctx, claim, append(fields(seen), fields(record)...))
}

func fields(r drivers.Record) [][]byte {
	return [][]byte{append([]byte{}, r.Migration...), []byte(r.Kind), []byte(r.Key), r.Value}
}

// swap commits one statement, and reports whether it has written a row.
func (s *session) swap(ctx context.Context, sql string, params [][]byte) (bool, error) {
	var result pgconn.Result
	t := &tx{session: s}
	t.hold(postgresconn.Statement{SQL: sql, Params: params, Read: postgresconn.Into(&result)})
	err := t.Commit(ctx)
	return err == nil && result.CommandTag.RowsAffected() == 1, err
}
