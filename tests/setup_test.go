package tests

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const (
	mysql    = servers.MySQL
	mariadb  = servers.MariaDB
	postgres = servers.Postgres
)

var (
	mysqlToMySQL       = harness.Pairing{Source: mysql, Target: mysql}
	mysqlToPostgres    = harness.Pairing{Source: mysql, Target: postgres}
	mariadbToPostgres  = harness.Pairing{Source: mariadb, Target: postgres}
	postgresToMySQL    = harness.Pairing{Source: postgres, Target: mysql}
	postgresToPostgres = harness.Pairing{Source: postgres, Target: postgres}

	// bothWays has each driver once as the source and once as the target.
	bothWays = []harness.Pairing{mysqlToPostgres, postgresToMySQL}
)

// fillItems creates the table item with that many rows.
func fillItems(t *testing.T, db *servers.DB, rows int) {
	t.Helper()
	db.SQL(t, fmt.Sprintf(`CREATE TABLE item (id BIGINT PRIMARY KEY, label VARCHAR(40) NOT NULL, price DECIMAL(9,2));
		INSERT INTO item SELECT i, CONCAT('item ', i), i %% 1000 * 0.25 FROM %s;
		CREATE INDEX item_price ON item (price);`, db.Engine.Series(rows)))
	analyze(t, db, "item")
}

func analyze(t *testing.T, db *servers.DB, tables string) {
	t.Helper()
	if db.Engine == postgres {
		db.SQL(t, "ANALYZE "+tables)
		return
	}
	db.SQL(t, "ANALYZE TABLE "+tables)
}

// number runs a query that gives one integer.
func number(t *testing.T, db *servers.DB, query string) int {
	t.Helper()
	n, err := strconv.Atoi(db.SQL(t, query))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func wantRows(t *testing.T, db *servers.DB, query, want string) {
	t.Helper()
	if got := db.SQL(t, query); got != want {
		t.Fatalf("%s on %s gives\n%.2000s\nwant\n%.2000s", query, db.Engine, got, want)
	}
}

// wantEmpty fails the test if the database has any table, penstock's own included.
func wantEmpty(t *testing.T, db *servers.DB) {
	t.Helper()
	if db.Engine == postgres {
		wantRows(t, db, "SELECT tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')", "")
		return
	}
	wantRows(t, db, "SHOW TABLES", "")
}
