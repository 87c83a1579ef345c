package postgres

import (
	"context"
	"fmt"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgresconn"
)

// sequenceOf finds the sequence of an identity, or else the one that a column's default draws from.
const sequenceOf = `
SELECT q.seqrelid::regclass::text, q.seqincrement > 0 FROM pg_sequence q
WHERE q.seqrelid = coalesce((
	SELECT min(d.refobjid) FROM pg_attribute a
	JOIN pg_attrdef f ON f.adrelid = a.attrelid AND f.adnum = a.attnum
	JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid AND d.refclassid = 'pg_class'::regclass
	JOIN pg_sequence s ON s.seqrelid = d.refobjid
	WHERE a.attrelid = $1::text::regclass AND a.attname = $2::text
), to_regclass(pg_get_serial_sequence($1, $2))::oid)`

// passStored moves a column's sequence past the values in its table, and never back.
func (s *session) passStored(ctx context.Context, name drivers.Name, column string) error {
	table := postgresconn.QuoteName(name)
	var sequence string
	var ascending bool
	if err := s.conn.QueryRow(ctx, sequenceOf, table, column).Scan(&sequence, &ascending); err != nil {
		return err
	}
	last, reaches := "max", ">="
	if !ascending {
		last, reaches = "min", "<="
	}
	_, err := s.conn.Exec(ctx, fmt.Sprintf(`SELECT setval(q.seqrelid, greatest(q.seqmin, least(q.seqmax, v.last))::bigint)
		FROM (SELECT %s(%s) AS last FROM %s) v, %s s, pg_sequence q WHERE q.seqrelid = s.tableoid AND v.last %s s.last_value`,
		last, postgresconn.Quote(column), table, sequence, reaches))
	return err
}
