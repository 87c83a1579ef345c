package fuzz

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock-db/penstock/tests/servers"
)

// source is an engine to migrate from, and what its applications can do.
type source struct {
	name string
	// database makes a scratch database.
	database func(testing.TB) *servers.DB
	// postgres chooses the SQL. The default is MySQL's.
	postgres bool
	// sessions are settings, of which a writer may take one.
	sessions []string
	// sharded leaves foreign and unique keys out of the schemas, and stops the writers before the cutover.
	sharded bool
}

func shared(engine servers.Engine) func(testing.TB) *servers.DB {
	return func(t testing.TB) *servers.DB { return servers.Database(t, engine) }
}

var (
	rowImages = []string{"SET binlog_row_image = MINIMAL", "SET binlog_row_image = NOBLOB"}

	fromMySQL = source{name: "mysql", database: shared(servers.MySQL), sessions: append(rowImages,
		"SET binlog_transaction_compression = ON", "SET binlog_row_value_options = PARTIAL_JSON")}
	sources = []source{
		fromMySQL,
		{name: "mariadb", database: shared(servers.MariaDB), sessions: rowImages},
		{name: "postgres", database: shared(servers.Postgres), postgres: true, sessions: []string{"SET synchronous_commit = off"}},
		{name: "vitess", database: servers.Sharded, sharded: true, sessions: []string{"SET transaction_mode = 'multi'"}},
	}
)

// say chooses a spelling.
func (s source) say(mysql, postgres string) string {
	if s.postgres {
		return postgres
	}
	return mysql
}

// expected reports whether an error is one that random writers earn: a broken constraint, a lost
// race for a lock, a table that another writer has changed, or the fence. Any other is the fuzzer's own.
func expected(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(failure.Code, "23") || slices.Contains([]string{"40001", "40P01", "55P03", "42P01", "25006"}, failure.Code)
	}
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains([]uint16{1062, 1451, 1452, 1761, 1762, 3008, 1296, 1205, 1213, 1412, 1146, 1644, 3989}, failure.Number)
}
