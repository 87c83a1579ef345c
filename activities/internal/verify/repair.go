package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/activities/internal/verify/repair"
	"github.com/penstock-db/penstock/drivers"
)

// place is where a piece and its outcome are kept.
type place struct{ part, piece int }

// Repair mends the pieces that differ, and compares them again. Only that
// comparison says whether they are equal now.
func (p Run) Repair(ctx context.Context, parts int, mender repair.Repair) error {
	differing := map[int][]place{}
	err := p.eachPart(ctx, parts, func(number int, outcomes []outcome) error {
		for i, o := range outcomes {
			if o.differs() {
				differing[o.Number] = append(differing[o.Number], place{number, i})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	numbers := slices.Sorted(maps.Keys(differing))
	works, pieces := make([]repair.Work, len(numbers)), make([][]piece, len(numbers))
	for i, number := range numbers {
		for _, at := range differing[number] {
			all, err := get[part](ctx, p.Store, kindPart, at.part)
			if err != nil {
				return err
			}
			pieces[i] = append(pieces[i], all[at.piece])
			works[i] = repair.Work{Table: all[at.piece].Plan, Ranges: append(works[i].Ranges, all[at.piece].Range)}
		}
	}
	outcomes, err := mender.Together(ctx, works)
	if err != nil {
		return err
	}
	for i, work := range works {
		unmended, tried := outcomes[work.Table.To.Name]
		if !tried {
			unmended = mender.Table(ctx, work.Table, work.Ranges)
		}
		if err := p.compareRepaired(ctx, differing[numbers[i]], pieces[i], unmended); err != nil {
			return err
		}
	}
	return nil
}

// compareRepaired records how one table's repair went.
func (p Run) compareRepaired(ctx context.Context, places []place, pieces []piece, unmended error) error {
	table := pieces[0].Plan
	if unmended != nil && !lasting(ctx, unmended) {
		return unmended
	}
	for i, at := range places {
		outcomes, err := get[[]outcome](ctx, p.Store, kindOutcome, at.part)
		if err != nil {
			return err
		}
		o := &outcomes[at.piece]
		if unmended != nil {
			o.Refusal = unrepaired(table, unmended)
		} else {
			repaired := o.Repaired + o.Missing + o.Extra + o.Changed
			if *o, err = p.compare(ctx, pieces[i], false); err != nil {
				return err
			}
			o.Repaired = repaired
		}
		if err := put(ctx, p.Store, kindOutcome, at.part, outcomes); err != nil {
			return err
		}
	}
	return nil
}

func unrepaired(table *plan.Table, err error) *drivers.Refusal {
	refusal := *failure(table, err, "met an error: ")
	refusal.Cause += " The table was not repaired."
	return &refusal
}
