//go:build soak

package tests

import "testing"

func TestKilledAfterEachCutoverStepInEveryPairing(t *testing.T) {
	t.Parallel()
	for _, step := range cutoverSteps {
		for _, pairing := range livePairings {
			t.Run(step+"/"+pairing.String(), func(t *testing.T) { killAfter(t, step, pairing) })
		}
	}
}
