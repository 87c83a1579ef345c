// Package drivertest is the one suite that every database driver must pass, on a real server.
// Its package logtest does the same for change logs and fences.
package drivertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/tests/servers"
)

// Driver is an engine, with a server to try it on.
type Driver struct {
	Engine drivers.Engine
	// NewDatabase returns an empty database until the test ends. The suite needs two at a time.
	NewDatabase func(testing.TB) Database
	// CannotKill says that an ended session keeps its locks until it wakes, or its server's time limit passes.
	CannotKill bool

	server servers.Engine
}

// Database is a scratch database.
type Database struct {
	Address string
	// SQL runs statements through the server's own client, as [servers.DB.SQL] does.
	SQL func(t testing.TB, statements string) string
}

// On pairs an engine with a server.
func On(engine drivers.Engine, server *servers.Server) Driver {
	return Driver{Engine: engine, server: server.Engine, NewDatabase: func(t testing.TB) Database {
		db := server.Database(t)
		return Database{Address: db.URL, SQL: db.SQL}
	}}
}

// Run holds a driver to the whole contract.
func Run(t *testing.T, d Driver) {
	RunSource(t, d)
	RunTarget(t, d)
}

// RunSource tests the Source and the Verifier.
func RunSource(t *testing.T, d Driver) {
	d.run(t, []test{
		{"identity", identity}, {"catalog", catalog}, {"selections", selections}, {"split", split}, {"stamp", stamp},
		{"verify", verifyRows}, {"verify-queries", verifyQueries},
	})
}

// RunTarget tests the Target with its Session, Tx and Records. The driver's own Source gives the schemas.
func RunTarget(t *testing.T, d Driver) {
	d.run(t, []test{
		{"values", values}, {"names", awkwardNames}, {"shape", shape}, {"constraints", constraints}, {"amend", amend},
		{"counters", counters}, {"sort-keys", sortKeys}, {"load", load}, {"misfits", misfits}, {"changes", changes}, {"write", write},
		{"records", records}, {"locks", locks}, {"swaps", swaps}, {"end", end}, {"restored", restored}, {"unrestored", unrestored},
	})
}

type test struct {
	name string
	run  func(*testing.T, Driver)
}

func (d Driver) run(t *testing.T, tests []test) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, d) })
	}
}

var must = logtest.Must

// origin is a new database, opened as a source.
type origin struct {
	Database
	drivers.Source
	t testing.TB
}

func (d Driver) origin(t testing.TB) origin {
	t.Helper()
	db := d.NewDatabase(t)
	source, err := d.Engine.OpenSource(t.Context(), drivers.Endpoint{Address: db.Address})
	must(t, err)
	t.Cleanup(func() { _ = source.Close() })
	return origin{db, source, t}
}

// pick returns the spelling for the source's dialect.
func (o origin) pick(postgres, mysql string) string {
	if o.Server().Dialect == drivers.Postgres {
		return postgres
	}
	return mysql
}

func (o origin) quote(name string) string {
	mark := o.pick(`"`, "`")
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

func (o origin) catalog() drivers.Catalog {
	o.t.Helper()
	catalog, err := o.Catalog(o.t.Context())
	must(o.t, err)
	for _, refusal := range catalog.Refusals {
		o.t.Fatal(refusal.Full())
	}
	return catalog
}

func (o origin) table(name string) *drivers.Table { return named(o.t, o.catalog().Tables, name) }

func (o origin) read(what drivers.Selection) (lines []string) {
	o.t.Helper()
	must(o.t, o.Read(o.t.Context(), what, collect(&lines)))
	return lines
}

func (d Driver) verifier(t testing.TB, db Database) drivers.Verifier {
	t.Helper()
	verifier, err := d.Engine.OpenVerifier(t.Context(), drivers.Endpoint{Address: db.Address})
	must(t, err)
	t.Cleanup(func() { _ = verifier.Close() })
	return verifier
}

func named(t testing.TB, tables []drivers.Table, name string) *drivers.Table {
	t.Helper()
	at := slices.IndexFunc(tables, func(table drivers.Table) bool { return table.Name.Name == name })
	if at < 0 {
		t.Fatalf("there is no table %s", name)
	}
	return &tables[at]
}

// A line is a row as the servers' clients print it: with tabs, and NULL for a null.
func line(row drivers.Row) string {
	values := make([]string, len(row))
	for i, value := range row {
		if values[i] = string(value); value == nil {
			values[i] = "NULL"
		}
	}
	return strings.Join(values, "\t")
}

func parse(lines ...string) []drivers.Row {
	rows := make([]drivers.Row, len(lines))
	for i, text := range lines {
		for value := range strings.SplitSeq(text, "\t") {
			if rows[i] = append(rows[i], []byte(value)); value == "NULL" {
				rows[i][len(rows[i])-1] = nil
			}
		}
	}
	return rows
}

func collect(lines *[]string) drivers.Emit {
	return func(row drivers.Row) error {
		*lines = append(*lines, line(row))
		return nil
	}
}

// keys packs the keys of whole rows.
func keys(table *drivers.Table, lines ...string) []drivers.Key {
	packed := []drivers.Key{}
	for _, row := range parse(lines...) {
		packed = append(packed, table.RowKey(row))
	}
	return packed
}

// wantLines compares in any order.
func wantLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if got, want := slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %d: %.200q\nwant %d: %.200q", what, len(got), got[:min(20, len(got))], len(want), want[:min(20, len(want))])
	}
}

// want holds the server's own answer to a query.
func (db Database) want(t testing.TB, query string, lines ...string) {
	t.Helper()
	if got, want := db.SQL(t, query), strings.Join(lines, "\n"); got != want {
		t.Errorf("%s\n got %.400q\nwant %.400q", query, got, want)
	}
}

// insert fills a table with the rows 1 to n.
func insert(table string, n int, values func(i int) string) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = "(" + values(i+1) + ")"
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ") + ";\n"
}
