package follow

import (
	"bytes"
	"context"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/internal/fault"
)

const cascadePage = 2000

// withReferred completes an old image that lacks a column which children refer to.
func (a *applier) withReferred(ctx context.Context, t *table, before, after image) (image, error) {
	lacking := slices.ContainsFunc(t.children, func(e edge) bool {
		return slices.ContainsFunc(e.referred, before.lacks) &&
			(after.row == nil || slices.ContainsFunc(e.referred, func(column int) bool { return !after.lacks(column) }))
	})
	if !lacking {
		return before, nil
	}
	found, err := a.find(ctx, t, t.Plan.To.Key, before.row.Pick(t.Plan.To.Key), 1)
	if err != nil {
		return before, err
	}
	if len(found) == 0 || a.inexact(t) {
		for _, e := range t.children {
			e.child.unsettle()
		}
	}
	if len(found) == 0 {
		return before, nil
	}
	return image{row: found[0]}, nil
}

// cascade does to a row's children what the source's foreign keys did. after is empty for a deletion.
func (a *applier) cascade(ctx context.Context, t *table, before, after image) error {
	for _, e := range t.children {
		action, old := e.onDelete, before.row.Pick(e.referred)
		values := make(drivers.Row, len(old))
		if after.row != nil {
			action = e.onUpdate
			for i, column := range e.referred {
				if values[i] = after.row[column]; after.lacks(column) {
					values[i] = old[i]
				}
			}
		}
		unknown := slices.ContainsFunc(e.referred, before.lacks) || slices.ContainsFunc(old, func(v []byte) bool { return v == nil })
		if !plan.Acts(action) || unknown || after.row != nil && sameValues(old, values) || fault.On("defect.skip-cascade") {
			continue
		}
		a.cascades++
		if e.link != nil {
			e.link.crossed = true
		}
		switch {
		case action == drivers.SetNull:
			values = make(drivers.Row, len(old))
		case after.row == nil:
			values = nil
		}
		if values != nil || !a.orphan(e, old) {
			if err := a.reach(ctx, e, old, values); err != nil {
				return e.child.failed(err)
			}
		}
		a.doubt(e.child, map[*table]bool{}) // last, since reaching the children may have refreshed some
	}
	return nil
}

// reach gives the children that hold old the new values, or deletes them if there are none.
func (a *applier) reach(ctx context.Context, e edge, old, values drivers.Row) error {
	for limit := cascadePage; ; {
		rows, err := a.find(ctx, e.child, e.columns, old, limit)
		if err != nil {
			return err
		}
		more := len(rows) == limit && limit > 0
		// By its collation, the target may go on matching the rows that have been changed.
		rows = slices.DeleteFunc(rows, func(row drivers.Row) bool { return values != nil && sameValues(row.Pick(e.columns), values) })
		if more && len(rows) == 0 {
			limit = 0
		}
		// The whole page is held before any of it cascades further, which may come back to this table.
		changed := make([]image, len(rows))
		for i, row := range rows {
			if values == nil {
				a.hold(e.child, e.child.key(row), change{})
				continue
			}
			changed[i].row = slices.Clone(row)
			for j, column := range e.columns {
				changed[i].row[column] = values[j]
			}
			a.update(e.child, e.child.key(row), changed[i])
			if e.regenerates {
				a.hold(e.child, e.child.key(changed[i].row), change{refresh: true})
			}
		}
		for i, row := range rows {
			if err := a.cascade(ctx, e.child, image{row: row}, changed[i]); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}

// find returns the target's rows with the given values, as they are after all changes so far.
func (a *applier) find(ctx context.Context, t *table, columns []int, values drivers.Row, limit int) ([]drivers.Row, error) {
	if err := a.flush(ctx, t); err != nil {
		return nil, err
	}
	tx, err := a.begin(ctx)
	if err != nil {
		return nil, err
	}
	var rows []drivers.Row
	err = tx.Find(ctx, &t.Plan.To, columns, []drivers.Row{values}, limit, func(row drivers.Row) error {
		rows = append(rows, row.Clone())
		return nil
	})
	return rows, err
}

func sameValues(a, b drivers.Row) bool {
	return slices.EqualFunc(a, b, func(x, y []byte) bool { return (x == nil) == (y == nil) && bytes.Equal(x, y) })
}

// inexact reports whether some row of the table may not be as the source had it at this point of the stream.
func (a *applier) inexact(t *table) bool {
	return t.Unsettled || a.loadedAhead(t) || len(t.ahead) > 0
}

// doubt unsettles each table that a cascade into t reaches by way of inexact rows: it may hit
// the wrong ones there, and miss the children of a row that is already gone.
func (a *applier) doubt(t *table, seen map[*table]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	if a.inexact(t) {
		t.unsettle()
	}
	for _, e := range t.children {
		a.doubt(e.child, seen)
	}
}

func (t *table) unsettle() { t.unsettleOnce(map[*table]bool{}) }

func (t *table) unsettleOnce(seen map[*table]bool) {
	if seen[t] {
		return
	}
	seen[t], t.Unsettled = true, true
	for _, e := range t.children {
		e.child.unsettleOnce(seen)
	}
}
