package postgres

import (
	"context"
	_ "embed"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
	"github.com/penstock-db/penstock/drivers/internal/sql/lex"
)

//go:embed additions.sql
var dependentsQuery string

// dependent is something that would go with the table at the place Top. Its host is the relation that it is or
// belongs to, and its root is the host or the table of which that is a partition.
type dependent struct {
	Top                                        int
	Kind, Name                                 string
	HostSchema, HostName, RootSchema, RootName string
	// Whole is how DROP names the host or, if there is none, the routine or type.
	Whole              string
	Label, Stage, Done string
	SQL, Columns       []string
}

var restoreStages = map[string]drivers.Stage{"index": drivers.StageIndex, "unique": drivers.StageUnique, "view": drivers.StageView}

func (t *target) Additions(ctx context.Context, tables []*drivers.Table, steps []drivers.Step) (map[drivers.Name][]drivers.Addition, error) {
	names := make([]drivers.Name, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	var dependents []dependent
	err := inSnapshot(ctx, t.pool, func(tx pgx.Tx, _ int) (err error) {
		rows, _ := tx.Query(ctx, dependentsQuery, postgresconn.QuoteNames(names)) // the rows carry the error
		dependents, err = pgx.CollectRows(rows, pgx.RowToStructByPos[dependent])
		return err
	})
	made, objects := drivers.MadeBy(steps), map[string]bool{}
	for _, step := range steps {
		for _, sql := range step.Undo {
			_, object, _ := strings.Cut(sql, " IF EXISTS ")
			objects[strings.TrimSuffix(object, " CASCADE")] = true
		}
	}
	additions := map[drivers.Name][]drivers.Addition{}
	for _, d := range dependents {
		if d.planned(made, objects) {
			continue
		}
		addition := drivers.Addition{Label: d.Label, Columns: d.Columns}
		if d.SQL != nil {
			addition.Restore = drivers.Step{Stage: restoreStages[d.Stage], Label: d.Label, Done: d.Done, SQL: d.SQL}
		}
		additions[names[d.Top]] = append(additions[names[d.Top]], addition)
	}
	return additions, err
}

// planned reports whether the steps make it. objects are those that the steps can undo.
func (d *dependent) planned(made drivers.Made, objects map[string]bool) bool {
	host := drivers.Name{Schema: d.HostSchema, Name: d.HostName}
	quoted := postgresconn.QuoteName(host)
	table := "table " + drivers.Name{Schema: d.RootSchema, Name: d.RootName}.String()
	switch d.Kind {
	case "object":
		// A translation is dropped by its quoted name, and a routine without its arguments.
		name := lex.Postgres(d.Name)
		return objects[d.Name] || objects[postgresconn.QuoteName(drivers.Name{Schema: name.Peek(0).Value(), Name: name.Peek(2).Value()})]
	case "table", "part":
		return made.Has(table, "TABLE "+quoted+" (") || objects[d.Whole]
	case "column":
		column := postgresconn.Quote(d.Name) + " "
		return made.Has(table, "("+column) || made.Has(table, ", "+column) || objects[d.Whole]
	case "index", "key":
		view := "materialized view " + host.String()
		return made.Has("index "+d.Name, quoted) || made.Has(view, "INDEX "+d.Name+" ON") || made.Has(view, "INDEX "+postgresconn.Quote(d.Name))
	case "constraint":
		return made["constraint "+d.Name+" of "+host.String()] != nil || made.Has(table, "CONSTRAINT "+postgresconn.Quote(d.Name)+" ")
	case "trigger", "rule", "policy":
		attached := drivers.Name{Schema: d.HostSchema, Name: d.HostName + "." + d.Name}
		return made[d.Kind+" "+attached.String()] != nil || made.Has(d.Kind+" "+d.Name, " ON "+quoted)
	case "security":
		return made["row-level security of "+host.String()] != nil
	}
	return false
}
