package spec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
)

func TestTheBoundsOfAWayBack(t *testing.T) {
	const ends = `{"source": "a", "target": "b", `
	for keys, want := range map[string]time.Duration{"": 7 * 24 * time.Hour, `, "reverse_window": "2d"`: 48 * time.Hour, `, "reverse_window": "90m"`: 90 * time.Minute} {
		if s, err := spec.Parse([]byte(ends + `"follow": true, "reverse": true` + keys + "}")); err != nil || s.Window() != want || s.ReverseLogLimit() != 10e9 {
			t.Errorf("%s: got %s and %d, %v", keys, s.Window(), s.ReverseLogLimit(), err)
		}
	}
	for keys, want := range map[string]string{
		`"reverse": true`:                                           "needs follow",
		`"follow": true, "reverse_guards": "none"`:                  "need reverse",
		`"follow": true, "reverse": true, "reverse_window": "1.5d"`: "reverse_window must",
		`"follow": true, "reverse": true, "reverse_log_held": "5"`:  "reverse_log_held must",
	} {
		if _, err := spec.Parse([]byte(ends + keys + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestNoStatusFollowsBackAfterARollback(t *testing.T) {
	for _, c := range []struct {
		phase, want spec.Phase
		rollback    *spec.CutoverReport
	}{
		{spec.PhaseFollowingBack, spec.PhaseFollowingBack, nil},
		{spec.PhaseFollowingBack, spec.PhaseFollowingBack, &spec.CutoverReport{Undone: "It timed out."}},
		{spec.PhaseFollowingBack, spec.PhaseRollingBack, &spec.CutoverReport{Sealed: true}},
		{spec.PhaseFollowing, spec.PhaseFollowing, &spec.CutoverReport{Sealed: true}},
	} {
		if got := (spec.Status{Phase: c.phase, Rollback: c.rollback}).SinceSeal().Phase; got != c.want {
			t.Errorf("%s with the rollback %+v is %s, want %s", c.phase, c.rollback, got, c.want)
		}
	}
}
