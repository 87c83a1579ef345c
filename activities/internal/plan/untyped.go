package plan

import (
	"context"
	"slices"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// survey has the source read its selected Untyped tables in full. Types are inferred only for
// those that penstock creates: a table that the target brought gives its own.
func (s *selection) survey(ctx context.Context, catalog drivers.Catalog, request Request) error {
	if catalog.Survey == nil || len(s.tables) == 0 {
		return nil
	}
	brought, err := broughtTables(ctx, s.tables, request)
	if err != nil {
		return err
	}
	for i := range s.tables {
		table := &s.tables[i]
		name := table.Name.String()
		if !slices.ContainsFunc(s.refusals, func(r drivers.Refusal) bool { return r.Table == name }) {
			notes, err := catalog.Survey(ctx, table, !brought[i])
			if refusal := drivers.AsRefusal(err); refusal != nil {
				s.refusals = append(s.refusals, *refusal)
			} else if err != nil {
				return err
			}
			s.notes = append(s.notes, notes...)
		}
		if len(table.Columns) == 0 {
			table.Columns = standIn
		}
	}
	return nil
}

// standIn lets a target shape a table whose columns are not known.
var standIn = []drivers.Column{{Name: "unread", Type: drivers.Type{Kind: drivers.Text}, Nullable: true}}

// broughtTables reports which of the tables the target has, without this migration having made them.
func broughtTables(ctx context.Context, tables []drivers.Table, request Request) ([]bool, error) {
	bare := make([]drivers.Table, len(tables))
	for i, table := range tables {
		bare[i] = drivers.Table{Name: table.Name, Columns: standIn, Untyped: true}
	}
	shaped, err := request.Target.Shape(ctx, drivers.ShapeRequest{
		Source: request.Source.Server(), Tables: bare, Lower: request.Spec.Names == spec.NamesLower,
	})
	if err != nil {
		return nil, err
	}
	names := make([]drivers.Name, len(tables))
	for i, table := range shaped.Tables {
		names[i] = table.Name
	}
	existing, err := request.Target.Inspect(ctx, names)
	if err != nil {
		return nil, err
	}
	brought := make([]bool, len(tables))
	for i, name := range names {
		_, exists := existing[name]
		brought[i] = exists && !slices.Contains(request.Ours, Owned{Name: name})
	}
	return brought, nil
}

// readAs is the type to which a file's cells are decoded for a column of the target. It has that
// column's kind, and none of its bounds: the file was never held to them.
func readAs(target drivers.Type) drivers.Type {
	read := drivers.Type{Kind: target.Kind, Element: target.Element}
	switch target.Kind {
	case drivers.Float:
		read.Bits, read.Holds = target.Bits, drivers.NonFinite
	case drivers.Decimal:
		read.Holds = drivers.NonFinite
	case drivers.Date, drivers.Timestamp, drivers.Instant:
		read.Scale, read.Holds = 6, drivers.NonFinite|drivers.ZeroDate
	case drivers.Time, drivers.Duration:
		read.Scale = 6
	case drivers.JSON:
		read.Holds = drivers.NUL | drivers.Verbatim | drivers.BigNumbers
	case drivers.Text:
		read.Holds = drivers.NUL
	default:
	}
	return read
}
