package schema

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/drivers"
)

// Steps of tables below smallRows are sent stepsInBatch at a time, as their cost is the round trip.
const (
	smallRows    = 10_000
	stepsInBatch = 100
)

// run runs the wanted steps, stage by stage, on recorded connections.
func (s *Schema) run(ctx context.Context, wanted func(drivers.Step) bool, stages ...drivers.Stage) error {
	writers := make([]*ledger.Writer, s.m.Spec.Parallelism())
	defer func() {
		for _, writer := range writers {
			if writer != nil {
				writer.Release()
			}
		}
	}()
	for _, stage := range stages {
		batches := s.batches(stage, wanted)
		queue := make(chan []drivers.Step, len(batches))
		for _, batch := range batches {
			queue <- batch
		}
		close(queue)
		var failed []drivers.Step
		var once sync.Once
		group, inner := errgroup.WithContext(ctx)
		for i := range writers[:min(len(writers), len(batches))] {
			group.Go(func() (err error) {
				if writers[i] == nil {
					if writers[i], err = s.Enlist(inner, "build-"+strconv.Itoa(i)); err != nil {
						return err
					}
				}
				for batch := range queue {
					if err := s.build(inner, writers[i], batch); err != nil {
						once.Do(func() { failed = batch })
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return s.blame(ctx, failed, err)
		}
	}
	return nil
}

// batches cuts a stage's steps into lists that may run side by side.
func (s *Schema) batches(stage drivers.Stage, wanted func(drivers.Step) bool) [][]drivers.Step {
	var batches [][]drivers.Step
	var small []drivers.Step
	for _, step := range s.steps {
		switch {
		case step.Stage != stage || !wanted(step):
		case stage >= drivers.StageReference || s.tables[step.Table].Rows < smallRows:
			small = append(small, step)
		default:
			batches = append(batches, []drivers.Step{step})
		}
	}
	slices.SortStableFunc(batches, func(a, b []drivers.Step) int { return int(s.tables[b[0].Table].Rows - s.tables[a[0].Table].Rows) })
	switch {
	case len(small) == 0:
		return batches
	case stage == drivers.StageReference:
		return s.byTable(small)
	case stage > drivers.StageReference:
		return [][]drivers.Step{small}
	}
	// Two batches that each hold a lock on the same small table could deadlock.
	for len(small) > 0 {
		end := min(stepsInBatch, len(small))
		for end < len(small) && small[end].Table == small[end-1].Table {
			end++
		}
		batches, small = append(batches, small[:end]), small[end:]
	}
	return batches
}

// byTable gives the foreign keys of each large table a batch, and those of all small ones another.
func (s *Schema) byTable(steps []drivers.Step) [][]drivers.Step {
	var batches [][]drivers.Step
	at := map[drivers.Name]int{}
	for _, step := range steps {
		name := step.Table
		if s.tables[name].Rows < smallRows {
			name = drivers.Name{}
		}
		if _, seen := at[name]; !seen {
			at[name], batches = len(batches), append(batches, nil)
		}
		batches[at[name]] = append(batches[at[name]], step)
	}
	return batches
}
