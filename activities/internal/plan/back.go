package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock-db/penstock/drivers"
)

// buildBack plans the way back, on which the request's source is the migration's target. It makes no table and
// chooses no type: the Mirror says where each value goes, and both catalogs say what it is.
func buildBack(ctx context.Context, request Request) (*Plan, error) {
	p, err := chooseBack(ctx, request)
	if err != nil {
		return nil, err
	}
	names := []drivers.Name{}
	for _, table := range p.Tables {
		names = append(names, table.To.Name)
	}
	if p.largeObjects != nil && p.Source.Dialect == p.Target.Dialect {
		names = append(names, drivers.LargeObjects)
	}
	existing, err := request.Target.Inspect(ctx, names)
	if err != nil {
		return nil, err
	}
	recall(existing, request.Asides)
	for _, table := range p.Tables {
		found, exists := existing[table.To.Name]
		if p.Present[table.To.Name] = exists; exists {
			p.adoptBack(table, found, slices.Contains(Names(request.Ours), table.To.Name))
		} else {
			p.refuse(table.Name(), "", fmt.Sprintf("has no table %s to return to.", table.To.Name),
				"Create it on the side that is fenced, or let its rows stay where they are with --exclude-table "+table.Name())
		}
		table.decideColumns(request.Spec, nil)
		p.decideUnencoded(table)
		if mirrored := request.Mirror.Table(table.From.Name); mirrored != nil {
			table.TimeZone, table.ZeroDate, table.TextNUL = mirrored.TimeZone, mirrored.ZeroDate, mirrored.TextNUL
		}
	}
	p.spareOrphans(existing, request.Mirror)
	p.addProofs(existing)
	if err := cmp.Or(p.readAsides(ctx, request, existing), p.checkFollowing(ctx, request)); err != nil {
		return nil, err
	}
	p.checkSpares()
	p.addLargeObjects(request, existing[drivers.LargeObjects], false)
	return &p.Plan, nil
}

func chooseBack(ctx context.Context, request Request) (*draft, error) {
	p := &draft{Plan: Plan{Source: request.Source.Server(), Target: request.Target.Server(), Present: map[drivers.Name]bool{}, Whole: true}}
	catalog, err := request.Source.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	p.Digest = selectTables(catalog, request.Spec).digest()
	mirror, out := request.Mirror, map[string]bool{}
	catalog.Tables = slices.DeleteFunc(slices.Clone(catalog.Tables), func(t drivers.Table) bool {
		out[t.Name.String()] = mirror.leavesOut(t.Name)
		return out[t.Name.String()]
	})
	catalog.Refusals = slices.DeleteFunc(catalog.Refusals, func(r drivers.Refusal) bool {
		return r.Object.Kind != "" || r.Table != "" && (out[r.Table] || slices.Contains(mirror.ExcludeTable, r.Table))
	})
	p.selected = selectTables(catalog, request.Spec)
	p.selected.hold(request.Held)
	p.takeLargeObjects()
	p.LeftOut, p.holds, p.Refusals = p.selected.leftOut, len(request.Held) > 0, p.selected.refusals
	omitted := map[drivers.Name][]string{}
	for i, table := range p.selected.tables {
		omitted[table.Name] = mirror.unreturned(&p.selected.tables[i])
	}
	for _, table := range p.selected.tables {
		if p.omitForeignKeys(&table, omitted, true); omitted[table.Name] != nil {
			p.omit(&table, omitted[table.Name])
		}
		next := &Table{Version: Version, Began: beganNow, Back: true, From: table, To: table, SameEngine: p.Source.Dialect == p.Target.Dialect}
		next.From.Columns, next.To.Columns, next.To.Name = slices.Clone(table.Columns), slices.Clone(table.Columns), mirror.place(table.Name)
		if mirrored := mirror.Table(table.Name); mirrored != nil {
			next.To.Name = mirrored.To
			for at, column := range table.Columns {
				next.To.Columns[at].Name = cmp.Or(mirrored.Columns[column.Name], column.Name)
			}
		}
		p.Tables = append(p.Tables, next)
	}
	p.Notes = nil // they speak of a copy
	return p, nil
}

// adoptBack fits a table to the source's own. ours says that the rows there are the migration's.
func (p *Plan) adoptBack(table *Table, found drivers.Existing, ours bool) {
	name := table.Name()
	if found.HasRows && !ours {
		p.refuse(name, "", fmt.Sprintf("would go into %s, which holds rows that this migration did not write.", table.To.Name),
			"Empty that table, or let both stay as they are with --exclude-table "+name)
	}
	if p.Refusals = append(p.Refusals, found.Refusals...); len(found.Table.Columns) == 0 {
		return
	}
	table.fit(found.Table)
	for at, column := range table.From.Columns {
		// A TINYINT(1) that went into a number was one, and takes back all that it can hold.
		if to := &table.To.Columns[at].Type; to.Kind == drivers.Bool && to.Bits > 0 && (column.Type.Kind == drivers.Integer || column.Type.Kind == drivers.Decimal) {
			to.Kind = drivers.Integer
		}
	}
	for _, column := range table.Missing {
		p.refuse(name, column, fmt.Sprintf("has no column in %s to return to.", table.To.Name),
			fmt.Sprintf("Add the column on the side that is fenced, or let its values stay where they are with --exclude-column %s.%s", name, column))
	}
	for _, column := range found.Table.Columns {
		if table.To.Column(column.Name) >= 0 || column.Generated != "" {
			continue
		}
		column.Type.Raw = column.Type.Kind == drivers.Text && column.Type.Charset != ""
		if table.Spare = append(table.Spare, column); !column.Nullable && !column.Counter && column.Default == "" {
			p.refuse(table.To.Name.String(), column.Name, "is NOT NULL and has no default, and a new row would return with no value for it.",
				"Give it a default, or migrate that column too.")
		}
	}
}

// spareOrphans leaves out the proof of each foreign key whose orphans the source can take back.
func (p *Plan) spareOrphans(existing map[drivers.Name]drivers.Existing, mirror *Mirror) {
	for _, table := range p.Tables {
		if found, exists := existing[table.To.Name]; exists {
			found.Proofs = slices.DeleteFunc(found.Proofs, func(proof drivers.Proof) bool { return takesOrphans(table, proof, mirror.Table(table.From.Name)) })
			existing[table.To.Name] = found
		}
	}
}

// takesOrphans holds where the source has no mark of validity, or has had a false one all along. Cascades through a Loose key rely on the proof.
func takesOrphans(child *Table, proof drivers.Proof, mirrored *Mirrored) bool {
	return (proof.Unmarked || mirrored != nil && slices.Contains(mirrored.Orphaned, proof.Parent)) &&
		!slices.ContainsFunc(child.From.ForeignKeys, func(key drivers.ForeignKey) bool {
			return Cascades(key) && Loose(child, key) && slices.Equal(sorted(child.From.Positions(key.Columns)), sorted(child.To.Positions(proof.Columns)))
		})
}

// checkSpares refuses the columns that only the source has, where no key would tell which row's values to keep.
func (p *Plan) checkSpares() {
	for _, table := range p.Tables {
		if len(table.Spare) > 0 && (table.Keyless() || table.Unstreamed != "") {
			p.refuse(table.To.Name.String(), table.Spare[0].Name, "would lose its values, since it is not migrated and its rows do not return by their key.",
				"Migrate that column too, or give the table a primary key.")
		}
	}
}

// Irreversible refuses what a plan does to its rows that no way back could undo.
func Irreversible(tables []*Table) (refusals []drivers.Refusal) {
	for _, table := range tables {
		refuse := func(column, cause, flag string) {
			refusals = append(refusals, drivers.Refusal{
				Table: table.Name(), Column: column, Cause: cause, Remedy: "Leave out " + flag + ", or migrate without --reverse.",
			})
		}
		if table.Where != "" {
			refuse("", "has a --where condition, and the way back could not tell the rows that were left behind from deleted ones.", "--where")
		}
		if table.UTF8InLatin1 {
			refuse("", "is read with --encoding utf-8, and the way back would write true latin1 beside that.", "--encoding")
		}
		for at, column := range table.From.Columns {
			switch to := table.To.Columns[at].Type; {
			case table.Redact[column.Name] != "":
				refuse(column.Name, "is redacted, and the way back would write the redacted values over the real ones.", "--redact")
			case table.Shows(at) && to.Kind == drivers.Text, table.Shifted(at) && !slices.Contains([]drivers.Kind{drivers.Date, drivers.Timestamp, drivers.Instant}, column.Type.Kind):
				refuse(column.Name, fmt.Sprintf("goes from %s to %s in a way that cannot be undone.", column.Type.Native, to.Native), "its --type-override")
			}
		}
	}
	return refusals
}

// Rounds reports whether the column at a position returns to a float that the source's clients see rounded.
func (t *Table) Rounds(at int) bool {
	to := t.To.Columns[at].Type
	return t.Back && t.From.Columns[at].Type.Kind == drivers.Decimal && to.Kind == drivers.Float && to.Precision > 0
}

// Foreseen lists the tables that the target will have once the plan is carried out, as a source would show them.
func (p *Plan) Foreseen(ctx context.Context, target drivers.Target) (tables []drivers.Table, err error) {
	var planned, own []drivers.Name
	sources := map[drivers.Name]drivers.Name{}
	for _, table := range p.Tables {
		if planned, sources[table.From.Name] = append(planned, table.To.Name), table.To.Name; table.Adopted {
			own = append(own, table.To.Name)
		}
	}
	existing, err := target.Inspect(ctx, own)
	if err != nil {
		return nil, err
	}
	for _, table := range p.Tables {
		next := existing[table.To.Name].Table
		if !table.Adopted {
			next, next.Rows = table.To, table.From.Rows
			next.ForeignKeys = slices.Clone(next.ForeignKeys)
			for i, key := range next.ForeignKeys {
				if !slices.Contains(planned, key.Parent) {
					next.ForeignKeys[i].Parent = cmp.Or(sources[key.Parent], key.Parent)
				}
			}
		}
		tables = append(tables, next)
	}
	has, err := target.Tables(ctx, planned)
	for _, name := range has {
		if findTable(tables, name) == nil {
			tables = append(tables, drivers.Table{Name: name})
		}
	}
	return tables, err
}
