package mysql

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/mysql/mysqlconn"
)

const (
	ledger       = ownPrefix + "ledger"
	createLedger = "CREATE TABLE IF NOT EXISTS " + ledger + ` (
		migration VARBINARY(800) NOT NULL, kind VARBINARY(32) NOT NULL, name VARBINARY(128) NOT NULL, value LONGBLOB NOT NULL,
		PRIMARY KEY (migration, kind, name)) ENGINE=InnoDB ROW_FORMAT=DYNAMIC`
	insertRecords = "INSERT INTO " + ledger + " (migration, kind, name, value) VALUES "

	duplicateKey = 1062
	putBytes     = 512 << 10
)

func ofKinds(migration string, kinds ...string) string {
	return " FROM " + ledger + " WHERE migration = " + mysqlconn.String(migration) + " AND kind" + among(kinds)
}

func among(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = mysqlconn.String(text)
	}
	return " IN (" + cmp.Or(strings.Join(literals, ","), "NULL") + ")"
}

// ofLedger tells the error of a ledger that is gone from others.
func (t *tx) ofLedger(err error) error {
	if mysqlconn.Code(err) == noSuchTable {
		t.target.hasLedger.Store(false)
		return drivers.ErrLedgerGone
	}
	return err
}

var lockClauses = map[drivers.Lock]string{drivers.Shared: " LOCK IN SHARE MODE", drivers.Exclusive: " FOR UPDATE"}

func query(ask drivers.Ask) string {
	where := ofKinds(ask.Migration, ask.Kinds...)
	if ask.Keys != nil {
		where += " AND name" + among(ask.Keys)
	} else if ask.After != "" {
		where += " AND name > " + mysqlconn.String(ask.After)
	}
	if ask.Sum {
		return "SELECT kind, '', BIT_XOR(CAST(CONV(LEFT(SHA2(CONCAT(name, 0x00, value), 256), 16), 16, 10) AS UNSIGNED))" + where + " GROUP BY kind"
	}
	if where += " ORDER BY kind, name"; ask.Limit > 0 {
		where += fmt.Sprint(" LIMIT ", ask.Limit)
	}
	return "SELECT kind, name, value" + where + lockClauses[ask.Lock]
}

func (t *tx) Fetch(ctx context.Context, asks ...drivers.Ask) ([][]drivers.Record, error) {
	if slices.ContainsFunc(asks, func(ask drivers.Ask) bool { return ask.Lock != drivers.Unlocked }) {
		t.hold()
	}
	if !t.target.db.Vitess {
		return t.fetch(ctx, asks...)
	}
	answers := make([][]drivers.Record, len(asks))
	for i, ask := range asks {
		for _, kind := range slices.Sorted(slices.Values(ask.Kinds)) {
			ask.Kinds = []string{kind}
			records, err := t.pages(ctx, ask)
			if answers[i] = append(answers[i], records...); err != nil {
				return nil, err
			}
		}
	}
	return answers, nil
}

func (t *tx) fetch(ctx context.Context, asks ...drivers.Ask) ([][]drivers.Record, error) {
	answers, queries := make([][]drivers.Record, len(asks)), make([]string, len(asks))
	for i, ask := range asks {
		queries[i] = query(ask)
	}
	_, err := t.flush(ctx, queries, func(at int, row drivers.Row) error {
		answers[at] = append(answers[at], drivers.Record{Migration: asks[at].Migration, Kind: string(row[0]), Key: string(row[1]), Value: bytes.Clone(row[2])})
		return nil
	})
	return answers, t.ofLedger(err)
}

// pages answers an ask of one kind, below the cap that a vtgate puts on a result.
func (t *tx) pages(ctx context.Context, ask drivers.Ask) (records []drivers.Record, err error) {
	for page := ask; ; page.After = records[len(records)-1].Key {
		if ask.Keys == nil && !ask.Sum {
			page.Limit = min(mysqlconn.PageRows, cmp.Or(ask.Limit, math.MaxInt)-len(records))
		}
		answers, err := t.fetch(ctx, page)
		if err != nil {
			return nil, err
		}
		if records = append(records, answers[0]...); page.Limit == 0 || len(answers[0]) < page.Limit || len(records) == ask.Limit {
			return records, nil
		}
	}
}

func appendRecord(sql []byte, record drivers.Record) []byte {
	sql = fmt.Appendf(sql, "(%s,%s,%s,_binary", mysqlconn.String(record.Migration), mysqlconn.String(record.Kind), mysqlconn.String(record.Key))
	return append(mysqlconn.AppendString(sql, record.Value), ')')
}

func (t *tx) Put(_ context.Context, records ...drivers.Record) error {
	for len(records) > 0 {
		sql := appendRecord([]byte(insertRecords), records[0])
		for records = records[1:]; len(records) > 0 && len(sql)+len(records[0].Value) < putBytes; records = records[1:] {
			sql = appendRecord(append(sql, ','), records[0])
		}
		sql = append(sql, " ON DUPLICATE KEY UPDATE value = VALUES(value)"...)
		if err := t.writer.Admit(sql); err != nil {
			return err
		}
		t.hold(string(sql))
	}
	return nil
}

func (t *tx) Claim(ctx context.Context, record drivers.Record) (bool, error) {
	if err := t.ready(ctx); err != nil {
		return false, err
	}
	_, err := t.writer.Exec(ctx, appendRecord([]byte(insertRecords), record), nil)
	if mysqlconn.Code(err) == duplicateKey {
		return false, nil
	}
	return err == nil, err
}

func (t *tx) Remove(_ context.Context, migration, kind string, keys []string) error {
	if keys == nil {
		t.hold("DELETE" + ofKinds(migration, kind))
	}
	for some := range slices.Chunk(keys, 1000) {
		t.hold("DELETE" + ofKinds(migration, kind) + " AND name" + among(some))
	}
	return nil
}

func isSeen(seen drivers.Record) string {
	return fmt.Sprintf(" WHERE migration = %s AND kind = %s AND name = %s AND value = %s",
		mysqlconn.String(seen.Migration), mysqlconn.String(seen.Kind), mysqlconn.String(seen.Key), binary(seen.Value))
}

func binary(value []byte) string { return string(mysqlconn.AppendString([]byte("_binary"), value)) }

func (s *session) Replace(ctx context.Context, seen drivers.Record, value []byte) (bool, error) {
	return s.swap(ctx, "UPDATE "+ledger+" SET value = "+binary(value)+isSeen(seen))
}

func (s *session) ClaimWhile(ctx context.Context, seen, record drivers.Record) (bool, error) {
	if s.target.db.Vitess { // it may run the two halves apart
		return false, nil
	}
	return s.swap(ctx, fmt.Sprintf("INSERT INTO %s (migration, kind, name, value) SELECT %s, %s, %s, %s FROM %[1]s%[6]s%s", ledger,
		mysqlconn.String(record.Migration), mysqlconn.String(record.Kind), mysqlconn.String(record.Key), binary(record.Value), isSeen(seen), lockClauses[drivers.Shared]))
}

// swap commits one statement, and reports whether it has written a row. One with two values may be too long where one is not.
func (s *session) swap(ctx context.Context, sql string) (bool, error) {
	if len(sql) > mysqlconn.ScriptBytes {
		return false, nil
	}
	t := &tx{session: s}
	results, err := t.flush(ctx, []string{sql}, nil)
	if mysqlconn.Code(err) == duplicateKey {
		return false, nil
	}
	return err == nil && results[0].Affected == 1, t.ofLedger(err)
}
