package verify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const (
	mysql    = servers.MySQL
	mariadb  = servers.MariaDB
	postgres = servers.Postgres
)

var (
	toPostgres = []harness.Pairing{{Source: mysql, Target: postgres}}
	toMySQL    = []harness.Pairing{{Source: postgres, Target: mysql}}
	bothWays   = slices.Concat(toPostgres, toMySQL)
)

func otherPairings() (others []harness.Pairing) {
	for _, source := range servers.Engines {
		for _, target := range servers.Engines {
			if pairing := (harness.Pairing{Source: source, Target: target}); !slices.Contains(bothWays, pairing) {
				others = append(others, pairing)
			}
		}
	}
	return others
}

// fill creates a table of an id and a number on each database, without penstock.
func fill(t *testing.T, table string, rows int, dbs ...*servers.DB) {
	t.Helper()
	for _, db := range dbs {
		db.SQL(t, fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY, n INT); INSERT INTO %[1]s SELECT i, i FROM %s", table, db.Engine.Series(rows)))
		analyze(t, db, table)
	}
}

func analyze(t *testing.T, db *servers.DB, table string) {
	t.Helper()
	if db.Engine != postgres {
		table = "TABLE " + table
	}
	db.SQL(t, "ANALYZE "+table)
}

// verified runs `verify --json`, and returns the report of each table by name.
func verified(t *testing.T, m *harness.Migration, code int, args ...string) map[string]spec.TableReport {
	t.Helper()
	result := m.Verify(append(args, "--json")...).Want(code)
	var report spec.VerifyReport
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, result)
	}
	tables := map[string]spec.TableReport{}
	for _, table := range report.Tables {
		tables[table.Name] = table
	}
	return tables
}

// wantDifferences takes each as its kind, key and columns, in any order.
func wantDifferences(t *testing.T, table spec.TableReport, want ...string) {
	t.Helper()
	var got []string
	for _, d := range table.Differences {
		got = append(got, strings.TrimSpace(d.Kind+" "+d.Key+" "+strings.Join(d.Columns, ",")))
	}
	slices.Sort(got)
	slices.Sort(want)
	if total := table.Missing + table.Extra + table.Changed; !slices.Equal(got, want) || int(total) != len(want) {
		t.Errorf("%s has %d differences:\n%s\nwant\n%s", table.Name, total, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantLastLine(t *testing.T, result harness.Result, want string) {
	t.Helper()
	if !strings.HasSuffix(result.Stdout, want+"\n") {
		t.Errorf("the output does not end in %q:\n%s", want, result)
	}
}
