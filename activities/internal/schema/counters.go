package schema

import (
	"cmp"
	"context"
	"slices"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// SetCounters gives the target's counters and sequences the source's own values.
func (s *Schema) SetCounters(ctx context.Context) error {
	counters, err := s.counters(ctx)
	if s.Head.Attempt.Open && s.preset.Attempt == s.Head.Attempt.Number {
		counters = moved(counters, s.preset.Counters)
	}
	if err != nil || len(counters) == 0 {
		return err
	}
	writer, err := s.enlistCounters(ctx)
	if err != nil {
		return err
	}
	defer writer.Release()
	return writer.SetCounters(ctx, counters)
}

// PresetCounters is SetCounters before the fence, for tables that the migration has made. It leaves less to do in the pause.
func (s *Schema) PresetCounters(ctx context.Context) error {
	counters, err := s.counters(ctx)
	if err != nil || len(counters) < presetFrom {
		return err
	}
	writer, err := s.enlistCounters(ctx)
	if err != nil {
		return err
	}
	defer writer.Release()
	preset := ledger.Preset{Attempt: s.Head.Attempt.Number}
	for _, counter := range counters {
		preset.Counters = append(preset.Counters, digest(counter))
	}
	if err := writer.SetCounters(ctx, counters); err != nil {
		return err
	}
	return writer.Do(ctx, func(tx ledger.Tx) error { return cmp.Or(tx.PutPreset(ctx, preset), writer.Leave(ctx, tx)) })
}

// presetFrom is the number of counters from which it pays to set them twice.
const presetFrom = 10

// enlistCounters turns away one who has read the counters for an earlier attempt, or before its pause, and would set them back.
func (s *Schema) enlistCounters(ctx context.Context) (*ledger.Writer, error) {
	return s.m.Ledger.EnlistFrom(ctx, s.roll, "counters", s.Head.Epoch, func(now ledger.Head) error {
		if was := s.Head.Attempt; now.Attempt.Number != was.Number || !now.Attempt.FencedAt.Equal(was.FencedAt) {
			return ledger.ErrSuperseded
		}
		return nil
	})
}

func digest(counter drivers.Counter) string { return plan.Hash(counter)[:16] }

// moved returns the counters that were not preset as they are now. One with no value goes by the rows.
func moved(counters []drivers.Counter, preset []string) []drivers.Counter {
	preset = slices.Sorted(slices.Values(preset))
	return slices.DeleteFunc(counters, func(counter drivers.Counter) bool {
		_, same := slices.BinarySearch(preset, digest(counter))
		return same && counter.Value != ""
	})
}

// counters reads the source's, and gives them the target's names.
func (s *Schema) counters(ctx context.Context) ([]drivers.Counter, error) {
	tables := make([]*drivers.Table, len(s.Tables))
	for i, table := range s.Tables {
		tables[i] = &table.Plan.From
	}
	counters, err := s.m.Source.Counters(ctx, tables)
	if err != nil {
		return nil, err
	}
	if counters = append(counters, s.unmatchedCounters(counters)...); s.m.Back {
		counters, err = s.mirrorSequences(ctx, counters)
	} else {
		plan.NameSequences(counters, s.m.Spec, s.m.Source.Server(), s.m.Target.Server(), tables)
	}
	if err != nil {
		return nil, err
	}
	for i, counter := range counters {
		counters[i].Table, counters[i].Column, counters[i].Forward = drivers.Name{}, "", s.m.Spec.DataOnly
		if table, planned := s.tables[counter.Table]; planned {
			if at := table.Plan.From.Column(counter.Column); at >= 0 {
				counters[i].Table, counters[i].Column = table.Plan.To.Name, table.Plan.To.Columns[at].Name
				counters[i].Feeds = s.feeds(counters[i].Table, counters[i].Column)
			}
		}
	}
	return counters, nil
}

// mirrorSequences gives the counters of the way back the names that their sequences first had, and adds those that tables stand for.
func (s *Schema) mirrorSequences(ctx context.Context, counters []drivers.Counter) ([]drivers.Counter, error) {
	mirror, err := ledger.Read(ctx, s.m.Ledger, ledger.Tx.Mirror)
	if err != nil {
		return nil, err
	}
	for i, counter := range counters {
		counters[i].Sequence = mirror.Returned(counter.Sequence)
	}
	for _, pair := range mirror.Sequences {
		if pair.Table != nil && err == nil {
			err = s.m.Source.Read(ctx, drivers.Selection{Table: pair.Table}, func(row drivers.Row) error {
				counters = append(counters, drivers.Counter{Sequence: pair.To, Value: string(row[0]), Step: pair.Step})
				return nil
			})
		}
	}
	return counters, err
}

// unmatchedCounters lists the columns of the target's own tables that a sequence may feed, and for which the source has no counter.
func (s *Schema) unmatchedCounters(own []drivers.Counter) (unmatched []drivers.Counter) {
	matched := map[drivers.ColumnName]bool{}
	for _, counter := range own {
		matched[drivers.ColumnName{Table: counter.Table, Column: counter.Column}] = true
	}
	for _, table := range s.Tables {
		for at, column := range table.Plan.To.Columns {
			counter := drivers.Counter{Table: table.Plan.From.Name, Column: table.Plan.From.Columns[at].Name, Text: !plan.Counts(column)}
			if table.Plan.Adopted && !matched[drivers.ColumnName{Table: counter.Table, Column: counter.Column}] {
				unmatched = append(unmatched, counter)
			}
		}
	}
	return unmatched
}
