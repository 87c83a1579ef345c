package follow

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/drivers"
)

// The held changes, laid over the rows as they were, must give what the changes give one by one.
func TestCoalescingEqualsOneByOne(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		const width = 3
		shape := drivers.Table{Columns: make([]drivers.Column, width), Key: []int{0}}
		planned := &plan.Table{From: shape, To: shape}
		convert, err := transform.New(planned, nil)
		if err != nil {
			t.Fatal(err)
		}
		followed := &table{Table: ledger.Table{Plan: planned}, convert: convert, pending: map[drivers.Key]change{}}
		a, serial := &applier{}, 0
		newRow := func(label string) drivers.Row {
			serial++
			id := rapid.IntRange(0, 4).Draw(t, label)
			return drivers.Row{fmt.Append(nil, id), fmt.Append(nil, "a", serial), fmt.Append(nil, "b", serial)}
		}
		before := map[drivers.Key]drivers.Row{}
		for range 3 {
			row := newRow("stored")
			before[followed.key(row)] = row
		}

		want := maps.Clone(before)
		for range rapid.IntRange(1, 20).Draw(t, "changes") {
			row, old := newRow("new key"), followed.key(newRow("old key"))
			key := followed.key(row)
			switch taken := want[key] != nil; {
			case want[old] == nil && !taken:
				want[key] = row
				a.hold(followed, key, change{row: row})
			case want[old] == nil:
			case taken && key != old:
				delete(want, old)
				a.hold(followed, old, change{})
			default:
				absent := []bool{false, rapid.Bool().Draw(t, "a absent"), rapid.Bool().Draw(t, "b absent")}
				sent := image{row: slices.Clone(row)}
				for i := range absent {
					if absent[i] {
						row[i], sent.row[i], sent.absent = want[old][i], nil, absent
					}
				}
				delete(want, old)
				want[key] = row
				a.update(followed, old, sent)
			}
		}

		got := maps.Clone(before)
		for key, c := range followed.pending {
			switch {
			case c.refresh:
				t.Fatalf("key %q is read from the source, though the log and the target hold all of it", key)
			case c.row == nil:
				delete(got, key)
			case c.absent == nil:
				got[key] = c.row
			default:
				got[key] = change{row: before[c.from]}.updated(image{row: c.row, absent: c.absent}).row
			}
		}
		if !maps.EqualFunc(got, want, sameValues) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
