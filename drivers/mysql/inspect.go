package mysql

import (
	"cmp"
	"context"
	"strings"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/mysql/mysqlconn"
	"github.com/penstock-db/penstock/drivers/internal/mysql/mysqlddl"
	"github.com/penstock-db/penstock/drivers/internal/mysql/mysqlshape"
)

// Inspect implements drivers.Target.
func (t *Target) Inspect(ctx context.Context, names []drivers.Name) (map[drivers.Name]drivers.Existing, error) {
	found := map[drivers.Name]drivers.Existing{}
	return found, t.schema.With(ctx, func(conn *mysqlconn.Conn) error {
		present, triggers, err := listTables(ctx, conn, names)
		if err != nil {
			return err
		}
		var definitions, probes []string
		for _, name := range present {
			definitions = append(definitions, "SHOW CREATE TABLE "+mysqlconn.QuoteName(name))
			probes = append(probes, "SELECT COUNT(*) FROM (SELECT 1 FROM "+mysqlconn.QuoteName(name)+" LIMIT 1) t")
		}
		err = show(ctx, conn, definitions, func(i int, shown []string, denied *drivers.Refusal) {
			found[present[i]] = t.existing(present[i], shown, denied, triggers[present[i]])
		})
		if err != nil {
			return err
		}
		return show(ctx, conn, probes, func(i int, shown []string, denied *drivers.Refusal) {
			if existing, ok := found[present[i]]; ok {
				existing.HasRows = denied != nil || shown[0] != "0"
				found[present[i]] = existing
			}
		})
	})
}

// listTables returns those of the names that the target has, and the triggers of each.
func listTables(ctx context.Context, conn *mysqlconn.Conn, names []drivers.Name) ([]drivers.Name, map[drivers.Name][]string, error) {
	folds, err := conn.Value(ctx, "SELECT @@lower_case_table_names")
	if err != nil {
		return nil, nil, err
	}
	fold := func(name drivers.Name) drivers.Name {
		if folds != "0" {
			name.Name = strings.ToLower(name.Name)
		}
		return name
	}
	listed := map[drivers.Name][]string{}
	for _, query := range []string{
		"SELECT table_name, '' FROM information_schema.tables WHERE table_schema = DATABASE()",
		"SELECT event_object_table, trigger_name FROM information_schema.triggers WHERE trigger_schema = DATABASE()",
	} {
		rows, err := inSchemas(ctx, conn, schemasOf(names), query)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			if name, trigger := fold(row.name), row.values[0]; trigger == "" {
				listed[name] = nil
			} else if !strings.HasPrefix(trigger, ownPrefix) {
				listed[name] = append(listed[name], trigger)
			}
		}
	}
	var present []drivers.Name
	triggers := map[drivers.Name][]string{}
	for _, name := range names {
		if own, exists := listed[fold(name)]; exists {
			present, triggers[name] = append(present, name), own
		}
	}
	return present, triggers, nil
}

func (t *Target) existing(name drivers.Name, shown []string, denied *drivers.Refusal, triggers []string) (existing drivers.Existing) {
	refuse := func(cause, remedy string) {
		existing.Refusals = append(existing.Refusals, drivers.Refusal{Table: name.String(), Cause: cause, Remedy: remedy})
	}
	defer func() { existing.Table.Name = name }()
	if denied != nil {
		refuse("exists on the target, but cannot be examined. "+denied.Cause, denied.Remedy)
		return existing
	}
	var err error
	existing.Table, existing.Refusals, err = mysqlddl.ParseTable(shown[1], mysqlddl.Origin{Dialect: t.db.Server.Dialect, Database: t.db.DatabaseOf(name.Schema)})
	for i, key := range existing.Table.ForeignKeys {
		existing.Table.ForeignKeys[i].Parent.Schema = cmp.Or(key.Parent.Schema, name.Schema)
	}
	quoted := mysqlconn.QuoteName(name)
	if err != nil {
		refuse("exists on the target, but is not a table.", "Drop it there, or use --exclude-table "+name.String())
	} else if engine := existing.Table.Native[mysqlddl.Engine]; !strings.EqualFold(engine, "InnoDB") {
		refuse("exists on the target with the engine "+engine+", which would keep a part of a failed write.", "Run there: ALTER TABLE "+quoted+" ENGINE = InnoDB")
	}
	for _, key := range existing.Table.ForeignKeys {
		existing.Proofs = append(existing.Proofs, drivers.Proof{
			Name: key.Name, Columns: key.Columns, Parent: key.Parent, ParentColumns: key.ParentColumns, Violation: mysqlshape.Orphan(name, key), Unmarked: true,
		})
	}
	if len(triggers) > 0 {
		existing.Reaches = &drivers.Refusal{
			Table: name.String(), Cause: "has the trigger " + strings.Join(triggers, " and the trigger ") + " on the target, which would fire on the copied rows.",
			Remedy: "Save their definitions, drop them meanwhile, and create them again afterwards.",
		}
	}
	return existing
}
