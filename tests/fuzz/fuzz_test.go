package fuzz

import (
	"flag"
	"testing"
)

var (
	first = flag.Int("first", 0, "the first seed")
	seeds = flag.Int("seeds", 0, "how many seeds to run on each source")
	// batchSize seeds share a migration.
	batchSize = flag.Int("batch", 10, "how many seeds share a migration")
)

// By default each source gets one batch, and so the sources take the target engines in turn.
func TestSeeds(t *testing.T) {
	t.Parallel()
	if *seeds > 0 {
		convergeAll(t, sources, *first, *seeds)
		return
	}
	for i := range sources {
		convergeAll(t, sources[i:i+1], *first+i**batchSize, *batchSize)
	}
}
