package follow

import (
	"context"
	"slices"

	"github.com/penstock-db/penstock/drivers"
)

// image is a row of which the columns marked absent are unknown. absent is nil if there are none.
type image struct {
	row    drivers.Row
	absent []bool
}

func (i image) lacks(column int) bool { return i.absent != nil && i.absent[column] }

// change takes in one event of a table.
func (a *applier) change(ctx context.Context, t *table, event *drivers.Event) error {
	if event.Op == drivers.Truncate {
		return a.truncate(ctx, t)
	}
	var before, after image
	var err error
	if event.Old != nil {
		// The rest of an old image may hold a value that has since been corrected.
		if before, err = t.image(event.Old, either(t.unneeded, event.OldAbsent)); err != nil {
			return err
		}
	}
	if event.Op == drivers.Insert || event.Op == drivers.Update {
		if after, err = t.image(event.New, event.NewAbsent); err != nil {
			return err
		}
	}
	cascades := len(t.children) > 0 && !event.NoCascade && (event.Op == drivers.Update || event.Op == drivers.Delete)
	if cascades {
		if before, err = a.withReferred(ctx, t, before, after); err != nil {
			return err
		}
	}
	switch event.Op {
	case drivers.Insert:
		a.hold(t, t.key(after.row), change{row: after.row, refresh: after.absent != nil, inserted: true})
	case drivers.Update:
		a.update(t, t.key(before.row), after)
	case drivers.Delete:
		a.hold(t, t.key(before.row), change{})
	default:
		a.hold(t, t.key(before.row), change{refresh: true})
	}
	if event.NoCascade && (event.Op == drivers.Update || event.Op == drivers.Delete) {
		t.left(before, after)
	}
	if !cascades {
		return nil
	}
	if err := a.cascade(ctx, t, before, after); err != nil {
		return err
	}
	return a.proveLinks(ctx, a.justCrossed)
}

// image converts a row of the stream to the target's types.
func (t *table) image(row drivers.Row, absent []bool) (image, error) {
	if !slices.Contains(absent, true) {
		absent = nil
	}
	if t.convert.Identity() {
		return image{row: row, absent: absent}, nil
	}
	converted, err := t.convert.ConvertSome(row, absent)
	if err != nil {
		return image{}, err
	}
	return image{row: converted.Clone(), absent: absent}, nil
}

func either(a, b []bool) []bool {
	if b == nil {
		return a
	}
	union := slices.Clone(a)
	for i, marked := range b {
		union[i] = union[i] || marked
	}
	return union
}

func (a *applier) hold(t *table, key drivers.Key, c change) {
	a.serial++
	c.serial = a.serial
	t.pending[key], t.partial = c, t.partial || c.absent != nil
	a.held++
	a.heldBytes += c.row.Size()
}

// update moves the row with the old key to its new image, and fills in what the image lacks from
// the changes that are held, from the target, or from the source.
func (a *applier) update(t *table, old drivers.Key, after image) {
	key := t.key(after.row)
	next := change{row: after.row}
	if after.absent != nil {
		next.absent, next.from = after.absent, old
		if base, held := t.pending[old]; held {
			next = base.updated(after)
		}
		// If the target's row may be newer than this event, its key may have passed to another row.
		if _, ahead := t.ahead[next.from]; next.absent != nil && next.from != key && (ahead || a.loadedAhead(t)) {
			next = change{refresh: true}
		}
	}
	next.inserted = key != old || t.pending[old].inserted
	if key != old {
		a.hold(t, old, change{})
		// A random value is drawn from the key, and a cascade or a partial image carries the old key's.
		if t.convert.DrawsFromKey() {
			next = change{refresh: true}
		}
	}
	a.hold(t, key, next)
}

// updated lays a partial image over a held change.
func (c change) updated(after image) change {
	if c.row == nil || c.refresh {
		return change{refresh: true}
	}
	next := change{row: slices.Clone(after.row), from: c.from}
	for i, absent := range after.absent {
		switch {
		case !absent:
		case c.absent == nil || !c.absent[i]:
			next.row[i] = c.row[i]
		default:
			if next.absent == nil {
				next.absent = make([]bool, len(after.absent))
			}
			next.absent[i] = true
		}
	}
	return next
}

// truncate empties a table with a DELETE, which unlike MySQL's TRUNCATE stays in the transaction.
func (a *applier) truncate(ctx context.Context, t *table) error {
	clear(t.pending)
	t.left(image{}, image{})
	for key := range t.watched {
		t.watched[key] = true
	}
	tx, err := a.begin(ctx)
	if err != nil {
		return err
	}
	return tx.Clear(ctx, &t.Plan.To, drivers.Range{})
}
