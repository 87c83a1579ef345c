// Package catalog reads PostgreSQL's system catalogs into the schema model, with the same few
// queries however many tables there are.
package catalog

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// Read reads everything. tx is a repeatable-read transaction on a server of this major version.
func Read(ctx context.Context, tx pgx.Tx, major int) (drivers.Catalog, error) {
	db, err := readTogether(ctx, tx, unasked)
	if err != nil {
		return drivers.Catalog{}, err
	}
	r, err := readTables(ctx, db, major, nil)
	if err != nil {
		return drivers.Catalog{}, err
	}
	objects, err := r.readObjects(ctx)
	if err != nil {
		return drivers.Catalog{}, err
	}
	path, err := fetch[struct{ Path string }](ctx, db, "search_path")
	if err != nil {
		return drivers.Catalog{}, err
	}
	objects = append(objects, drivers.Object{Kind: native.SearchPath, Name: drivers.Name{Name: path[0].Path}, Implied: true})
	role, err := fetch[struct{ Quoted string }](ctx, db, "role")
	if err != nil {
		return drivers.Catalog{}, err
	}
	notes, err := fetch[struct {
		Text       string
		Definition bool
	}](ctx, db, "notes")
	if err != nil {
		return drivers.Catalog{}, err
	}
	locale, err := Locale(ctx, db)
	if err != nil {
		return drivers.Catalog{}, err
	}
	objects = append(objects, drivers.Object{Kind: native.Locale, Name: drivers.Name{Name: locale}, Implied: true})
	largeObjects, refusals, err := r.readLargeObjects(ctx)
	if err != nil {
		return drivers.Catalog{}, err
	}
	catalog := drivers.Catalog{Objects: objects, Notes: r.notes}
	if err := readDatabase(ctx, db, &catalog); err != nil {
		return drivers.Catalog{}, err
	}
	if catalog.Refusals, err = appendStrays(ctx, db, refusals); err != nil {
		return drivers.Catalog{}, err
	}
	for _, note := range notes {
		catalog.Notes = append(catalog.Notes, drivers.Note{Text: note.Text, Definition: note.Definition})
	}
	for _, root := range r.roots {
		catalog.Tables = append(catalog.Tables, r.model(root))
		catalog.Objects = append(catalog.Objects, structure(root)...)
		catalog.Refusals = append(catalog.Refusals, unreadable(root, role[0].Quoted)...)
	}
	catalog.Tables = append(catalog.Tables, largeObjects...)
	for i := range r.sequences {
		if !r.sequences[i].Readable {
			catalog.Refusals = append(catalog.Refusals, r.sequences[i].refusal(role[0].Quoted))
		}
	}
	return catalog, nil
}

// appendStrays refuses each table whose rows would be left behind, since the catalog cannot have it.
func appendStrays(ctx context.Context, db Querier, refusals []drivers.Refusal) ([]drivers.Refusal, error) {
	strays, err := fetch[struct{ Schema, Name, Cause, Query string }](ctx, db, "strays")
	for _, stray := range strays {
		name := drivers.Name{Schema: stray.Schema, Name: stray.Name}
		if found, err := exists(ctx, db, stray.Query); err != nil {
			return nil, err
		} else if found {
			refusals = append(refusals, drivers.Refusal{
				Table: name.String(), Cause: "may have rows of yours, and cannot be carried: " + stray.Cause + ".", Copying: true,
				Remedy: fmt.Sprintf("Pass --exclude-table %s, and move its rows afterwards with pg_dump --data-only --table.", name),
			})
		}
	}
	return refusals, err
}

// Locale names the database's default collation.
func Locale(ctx context.Context, db Querier) (string, error) {
	rows, err := fetch[struct{ Name string }](ctx, db, "locale")
	if err != nil {
		return "", err
	}
	return rows[0].Name, nil
}

// structure names, for another engine to list, what PostgreSQL declares along with the table.
func structure(root *relation) []drivers.Object {
	var objects []drivers.Object
	add := func(kind string, name drivers.Name) {
		objects = append(objects, drivers.Object{Kind: kind, Name: name, Needs: []drivers.Name{root.table.Name}})
	}
	if root.Kind == "p" {
		add("partitioning of", root.table.Name)
	}
	if len(root.Parents) > 0 {
		add("inheritance of", root.table.Name)
	}
	for _, part := range root.partitions {
		if ownsRules(&part.table) {
			add("set of indexes and constraints of the partition", part.table.Name)
		}
	}
	return objects
}

func unreadable(root *relation, role string) []drivers.Refusal {
	name, quoted := root.table.Name.String(), postgresconn.QuoteName(root.table.Name)
	var refusals []drivers.Refusal
	if !root.Readable {
		refusals = append(refusals, drivers.Refusal{
			Table: name, Cause: "cannot be read: the role lacks the SELECT privilege on it, or USAGE on its schema.",
			Remedy: grantRead(root.table.Name.Schema, quoted, role) + ". Or pass --exclude-table " + name,
		})
	}
	if root.Filtered {
		refusals = append(refusals, drivers.Refusal{
			Table: name, Cause: "has row-level security, which may hide rows from this role.",
			Remedy: "Run: ALTER ROLE " + role + " BYPASSRLS. Or pass --exclude-table " + name,
		})
	}
	for _, part := range root.partitions {
		if part.Kind == "f" {
			refusals = append(refusals, drivers.Refusal{
				Table: name, Cause: "has the foreign table " + part.table.Name.String() + " as a partition.",
				Remedy: "Detach that partition, or pass --exclude-table " + name,
			})
		}
	}
	return refusals
}

// grantRead grants both privileges that reading needs, since a refusal does not say which one is lacking.
func grantRead(schema, object, role string) string {
	return fmt.Sprintf("Run: GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %[2]s", postgresconn.Quote(schema), role, object)
}
