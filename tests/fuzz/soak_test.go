//go:build soak

package fuzz

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNewSeeds(t *testing.T) {
	*failovers = true
	convergeAll(t, sources, cmp.Or(*first, *batchSize*(100+rand.IntN(100_000))), cmp.Or(*seeds, 200))
}

// Every third batch has the same target, so each route gets the seeds.
func TestNewSeedsThereAndBack(t *testing.T) {
	*failovers, *turns = false, true
	t.Cleanup(func() { *turns = false })
	convergeAll(t, sources[:3], cmp.Or(*first, *batchSize*(100+rand.IntN(100_000))), 3*cmp.Or(*seeds, 200))
}

func TestDeliberateDefectsAreFound(t *testing.T) {
	t.Parallel()
	for _, defect := range []string{"commented-truncate", "skip-cascade", "position-before-data"} {
		t.Run(defect, func(t *testing.T) {
			t.Parallel()
			failure := trial{source: fromMySQL, count: *batchSize, defect: "defect." + defect}.run(t)
			// A row that is left behind or lost may fail one of the target's keys before verify sees it.
			orphan := strings.Contains(failure, "breaks the foreign key") || strings.Contains(failure, "collide in the unique key")
			if !strings.Contains(failure, "rows differ in") && (defect == "commented-truncate" || !orphan) {
				t.Errorf("the defect was not found: %q", failure)
			}
		})
	}
}
