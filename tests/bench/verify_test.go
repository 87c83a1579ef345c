package bench

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func BenchmarkVerify(b *testing.B) { compareVerify(b, *rows, "≤ 1.5×") }

func BenchmarkTenfoldVerify(b *testing.B) { compareVerify(b, 10**rows, "memory as for a tenth") }

func compareVerify(b *testing.B, rows int, goal string) {
	d := events(b, rows)
	source, target := d.shared(b, mysql), newTarget(b, postgres)
	harness.New(b, source.URL, target.URL).Migrate("--verify", "count").Want(0)
	target.SQL(b, "VACUUM events")

	verify := func(code int) func(testing.TB) sample {
		return func(t testing.TB) sample { return timedCommand(harness.New(t, source.URL, target.URL), code, "verify") }
	}
	read := contender{"reading both to nowhere", func(t testing.TB) sample {
		return timed(func() {
			var both errgroup.Group
			for _, db := range []*servers.DB{source, target} {
				both.Go(func() error { return run(reader(db, "SELECT * FROM events", mysql)) })
			}
			must(t, both.Wait())
		})
	}}
	work := fmt.Sprintf("Verify %d rows in full, mysql against postgres", rows)
	b.Run("equal", func(b *testing.B) { compare(b, work, goal, verify(0), read) })
	b.Run("different", func(b *testing.B) {
		target.SQL(b, "ALTER TABLE events ALTER amount TYPE numeric(12,2) USING amount + 0.01; VACUUM ANALYZE events")
		compare(b, work+", every row different", "memory as when equal", verify(1), read)
	})
}
