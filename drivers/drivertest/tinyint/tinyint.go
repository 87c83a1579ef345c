// Package tinyint holds every reader of MySQL's types to one verdict on TINYINT, over width,
// signedness, AUTO_INCREMENT and ZEROFILL.
//
// A reader joins by running Schema and Inserts on its server, and passing what it makes of them to the checks.
package tinyint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
)

// The two columns of each table have one type, and hold the same values.
const (
	counter = "counter"
	plain   = "plain"
)

// variant is one table of the matrix.
type variant struct {
	table, declared    string
	width              int
	unsigned, zerofill bool
}

func variants() []variant {
	all := []variant{{table: "tiny_boolean", declared: "BOOLEAN", width: 1}, {table: "tiny_signed", declared: "TINYINT(1) SIGNED", width: 1}}
	for _, width := range []int{0, 1, 2, 4} {
		for _, sign := range []string{"", "UNSIGNED"} {
			for _, fill := range []string{"", "ZEROFILL"} {
				all = append(all, variant{
					table:    strings.ToLower(fmt.Sprintf("tiny_%d_%s%s", width, sign, fill)),
					declared: strings.Replace(fmt.Sprintf("TINYINT(%d) %s %s", width, sign, fill), "(0)", "", 1),
					width:    width, unsigned: sign == "UNSIGNED", zerofill: fill != "",
				})
			}
		}
	}
	return all
}

// signed allows for MySQL's rule that ZEROFILL implies UNSIGNED.
func (v variant) signed() bool { return !v.unsigned && !v.zerofill }

// boolean is the rule: TINYINT(1), signed and not AUTO_INCREMENT.
func (v variant) boolean(column string) bool { return v.width == 1 && v.signed() && column != counter }

// values are in the order of their text. A reader passes on a boolean's too, for the core to refuse.
func (v variant) values() []string {
	if v.signed() {
		return []string{"-128", "1", "127", "7"}
	}
	return []string{"1", "128", "255", "7"}
}

// Schema creates the matrix's tables.
func Schema() (sql string) {
	for _, v := range variants() {
		sql += fmt.Sprintf("CREATE TABLE %s (%s %[3]s AUTO_INCREMENT PRIMARY KEY, %[4]s %[3]s);\n", v.table, counter, v.declared, plain)
	}
	return sql
}

// Inserts fills them.
func Inserts() (sql string) {
	for _, v := range variants() {
		var rows []string
		for _, value := range v.values() {
			rows = append(rows, fmt.Sprintf("(%[1]s, %[1]s)", value))
		}
		sql += fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES %s;\n", v.table, counter, plain, strings.Join(rows, ", "))
	}
	return sql
}

// each calls check for every table of the matrix, and fails if one is missing. Other tables are ignored.
func each(t testing.TB, tables []drivers.Table, check func(variant, *drivers.Table)) {
	t.Helper()
	for _, v := range variants() {
		at := slices.IndexFunc(tables, func(table drivers.Table) bool { return table.Name.Name == v.table })
		if at < 0 || len(tables[at].Columns) != 2 {
			t.Fatalf("the reader has no table %s with two columns", v.table)
		}
		check(v, &tables[at])
	}
}

// CheckTypes holds a reader's types to the rule. It looks at nothing but names and types.
func CheckTypes(t testing.TB, tables []drivers.Table) {
	t.Helper()
	each(t, tables, func(v variant, table *drivers.Table) {
		for _, column := range table.Columns {
			want := drivers.Integer
			if v.boolean(column.Name) {
				want = drivers.Bool
			}
			if got := column.Type; got.Kind != want || got.Bits != 8 || got.Unsigned == v.signed() {
				t.Errorf("%s %s: got %+v, want %s of 8 bits with signed = %v", column.Name, v.declared, got, want, v.signed())
			}
		}
	})
}

// CheckPostgresTypes holds the tables that a PostgreSQL target shaped to the rule.
func CheckPostgresTypes(t testing.TB, tables []drivers.Table) {
	t.Helper()
	each(t, tables, func(v variant, table *drivers.Table) {
		for _, column := range table.Columns {
			want := "smallint"
			if v.boolean(column.Name) {
				want = "boolean"
			}
			if column.Type.Native != want {
				t.Errorf("%s %s becomes %s, want %s", column.Name, v.declared, column.Type.Native, want)
			}
		}
	})
}

func (v variant) checkRows(t testing.TB, rows []drivers.Row) {
	t.Helper()
	for at, column := range []string{counter, plain} {
		var got []string
		for _, row := range rows {
			got = append(got, string(row[at]))
		}
		if slices.Sort(got); !slices.Equal(got, v.values()) {
			t.Errorf("%s %s: got %q, want %q", column, v.declared, got, v.values())
		}
	}
}

// CheckSource holds the catalog and the rows of a source to the rule, after Schema and Inserts.
func CheckSource(t testing.TB, source drivers.Source) {
	t.Helper()
	catalog, err := source.Catalog(t.Context())
	logtest.Must(t, err)
	CheckTypes(t, catalog.Tables)
	each(t, catalog.Tables, func(v variant, table *drivers.Table) {
		ranges, err := source.Split(t.Context(), table, 100)
		logtest.Must(t, err)
		var rows []drivers.Row
		for _, part := range ranges {
			logtest.Must(t, source.Read(t.Context(), drivers.Selection{Table: table, Range: part}, func(row drivers.Row) error {
				rows = append(rows, row.Clone())
				return nil
			}))
		}
		v.checkRows(t, rows)
	})
}

// CheckEvents holds what a change log made of Inserts to the rule. A log that takes a column for
// another type than the catalog did sends Stale, and so fails.
func CheckEvents(t testing.TB, followed []drivers.Followed, events []drivers.Event) {
	t.Helper()
	rows := map[string][]drivers.Row{}
	for _, event := range events {
		if event.Op != drivers.Insert {
			t.Fatalf("the log sent %+v, and not an insert", event)
		}
		name := followed[event.Table].Table.Name.Name
		rows[name] = append(rows[name], event.New)
	}
	for _, v := range variants() {
		v.checkRows(t, rows[v.table])
	}
}
