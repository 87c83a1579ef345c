package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/logtail"
	"github.com/penstock-db/penstock/drivers/internal/mysql/mysqltype"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
	"github.com/penstock-db/penstock/drivers/postgres/internal/collation"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// standingGuards lists what begins with $1, with its table and the statement that removes it. Collations come last.
const standingGuards = `
SELECT name, host, removal FROM (
  SELECT conname, conrelid::regclass::text, format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I', conrelid::regclass, conname)
  FROM pg_constraint WHERE conislocal AND contype = 'c'
  UNION ALL SELECT relname, indrelid::regclass::text, 'DROP INDEX IF EXISTS ' || oid::regclass FROM pg_class JOIN pg_index ON indexrelid = oid
  UNION ALL SELECT collname, '', format('DROP COLLATION IF EXISTS %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
) made (name, host, removal) WHERE starts_with(name::text, $1) ORDER BY host DESC`

// CanGuard leaves out a partitioned table's unique keys, which cannot have expressions.
func (*target) CanGuard(table *drivers.Table, guard drivers.Guard) bool {
	if guard.Kind == drivers.GuardUnique {
		return table.Native[native.PartitionBy] == ""
	}
	return condition(guard) != ""
}

// Guard adds each check as NOT VALID, which reads no row. Each table has a transaction of its own.
func (s *session) Guard(ctx context.Context, owner string, tables []drivers.Guarded) error {
	g := guarding{prefix: drivers.GuardPrefix + logtail.Tag(owner)[:6], standing: map[string]bool{}, wanted: map[string]bool{}}
	rows, _ := s.conn.Query(ctx, standingGuards, g.prefix) // the rows carry the error
	standing, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Name, Host, Removal string }])
	if err != nil {
		return postgresconn.Classify(err)
	}
	for _, made := range standing {
		g.standing[made.Name] = true
	}
	for _, guarded := range tables {
		g.add(guarded)
	}
	for _, made := range standing {
		switch {
		case g.wanted[made.Name]:
		case made.Host == "":
			g.script.WriteString(made.Removal + ";")
		default:
			g.script.WriteString(watchScript(made.Host, guardWait, made.Removal))
		}
	}
	if g.script.Len() == 0 {
		return nil
	}
	return postgresconn.Classify(s.script(ctx, g.script.String()))
}

// guardWait is how long a table's other users may queue behind a change of its guards.
const guardWait = "500ms"

type guarding struct {
	prefix           string
	standing, wanted map[string]bool
	script           strings.Builder
}

// name stands for a definition, and ends in words for whoever meets it in an error. It reports whether that is yet to be made.
func (g *guarding) name(definition, words string) (quoted string, lacking bool) {
	const longest = 63
	name := g.prefix + logtail.Tag(definition)[:8] + "_" + words
	name = strings.ToValidUTF8(name[:min(len(name), longest)], "")
	lacking = !g.standing[name] && !g.wanted[name]
	g.wanted[name] = true
	return postgresconn.Quote(name), lacking
}

func (g *guarding) add(guarded drivers.Guarded) {
	table, inherit := postgresconn.QuoteName(guarded.Table.Name), " NO INHERIT"
	if guarded.Table.Native[native.PartitionBy] != "" {
		inherit = ""
	}
	var changes []string
	for _, guard := range guarded.Guards {
		words := guard.Column.Name + "_" + string(guard.Kind)
		if guard.Kind == drivers.GuardUnique {
			on := table + " (" + strings.Join(g.parts(guard), ", ") + ")"
			if name, lacking := g.name(on, words); lacking {
				changes = append(changes, "CREATE UNIQUE INDEX "+name+" ON "+on)
			}
		} else if name, lacking := g.name(table+condition(guard), words); lacking {
			changes = append(changes, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s)%s NOT VALID", table, name, condition(guard), inherit))
		}
	}
	if changes != nil {
		g.script.WriteString(watchScript(table, guardWait, strings.Join(changes, "; ")))
	}
}

// parts returns the expressions of a unique index, and makes the collations that they name.
func (g *guarding) parts(guard drivers.Guard) (parts []string) {
	for _, part := range guard.Parts {
		value, of := postgresconn.Quote(part.Column.Name), part.Column.Type
		if part.Number > 0 {
			value = fmt.Sprintf("substring(%s FOR %d)", value, part.Number)
		}
		if part.Fits.Pads && of.Kind == drivers.Text {
			value = "rtrim(" + value + ` COLLATE "C")`
		}
		if part.Fits.Ignores.Has(drivers.Case) && of.Kind == drivers.Text {
			options, _ := collation.Options(collation.Name(mysqltype.Language(part.Fits), part.Fits.Ignores))
			name, lacking := g.name(options, "ci")
			if value += " COLLATE penstock." + name; lacking {
				g.script.WriteString("CREATE COLLATION penstock." + name + " " + options + ";")
			}
		}
		parts = append(parts, "("+value+")")
	}
	return parts
}
