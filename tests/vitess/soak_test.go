//go:build soak

package vitess

import "testing"

func TestAMillionAndAHalfRowsArriveExactly(t *testing.T) { arrivesExactly(t, 1_500_000, 150_000) }
