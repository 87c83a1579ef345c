package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

// Like their baselines, these loads are not verified: even a count would read the files a second time.
func load(d dataset, path string, target func(testing.TB) *servers.DB) func(testing.TB) sample {
	return func(t testing.TB) sample {
		db := target(t)
		defer d.wantAll(t, db)
		return timedCommand(harness.New(t, path, db.URL), 0, "migrate", "--verify", "none")
	}
}

func BenchmarkDump(b *testing.B) {
	d := events(b, *rows)
	// In chunks, myloader can use all its threads.
	dump := d.shared(b, mysql).Dump(b, "--rows", fmt.Sprint(max(d.rows/8, 1)))
	empty := func(t testing.TB) *servers.DB { return newTarget(t, mysql) }
	compare(b, fmt.Sprintf("Load %d rows, mydumper → mysql", d.rows), "≤ 1.0×", load(d, dump, empty),
		contender{"myloader", func(t testing.TB) sample {
			target := empty(t)
			defer d.wantAll(t, target)
			// Without the flag it bypasses the binary log, which penstock never does.
			return timed(func() { target.Restore(t, dump, "--enable-binlog") })
		}})
}

func BenchmarkCSV(b *testing.B) {
	d, file := events(b, *rows), filepath.Join(b.TempDir(), "events.csv")
	d.shared(b, postgres).SQL(b, `\copy events TO '`+file+`' CSV HEADER`)
	existing := func(t testing.TB) *servers.DB {
		target := newTarget(t, postgres)
		target.SQL(t, d.create(postgres))
		return target
	}
	compare(b, fmt.Sprintf("Load %d rows, CSV → an existing postgres table", d.rows), "≤ 1.5×", load(d, file, existing),
		contender{`\copy`, func(t testing.TB) sample {
			target := existing(t)
			defer d.wantAll(t, target)
			return timed(func() { target.SQL(t, `\copy events FROM '`+file+`' CSV HEADER`) })
		}})
}
