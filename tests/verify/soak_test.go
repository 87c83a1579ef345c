//go:build soak

package verify

import (
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
)

func TestPlantedDifferencesInEveryPairing(t *testing.T) {
	t.Parallel()
	harness.Each(t, otherPairings(), plantAmong(100_000))
}
