package fuzz

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

// trial is one migration of some seeds of one batch.
type trial struct {
	source       source
	first, count int
	// defect is a deliberate one to switch on. Such a trial has no DDL, whose reloads could hide it.
	defect string
}

// migration is a trial under way.
type migration struct {
	*harness.Migration
	t        *testing.T
	dice     dice
	from, to *harness.Proxy
}

// run returns what went wrong, if anything did.
func (tr trial) run(t *testing.T) string {
	d := newDice(tr.first / *batchSize, 100)
	var source, writable *servers.DB
	failover := newFailover(t, tr)
	if failover != nil {
		source, writable = failover.source, failover.writable()
	} else {
		source = tr.source.database(t)
	}
	target := servers.Database(t, servers.Engines[(tr.first / *batchSize + 2)%len(servers.Engines)])
	var families []*family
	var define, fill []string
	for seed := tr.first; seed < tr.first+tr.count; seed++ {
		f := newFamily(tr.source, seed)
		families, define, fill = append(families, f), append(define, f.define()...), append(fill, f.fill()...)
	}
	setUp(t, source, define, fill)
	pool, err := shop.Connect(cmp.Or(writable, source))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pool.Close() })

	m := &migration{t: t, dice: d, from: harness.NewProxy(t, source), to: harness.NewProxy(t, target)}
	// Without its own verifier, the product cannot mend or report a loss before we see it.
	depth := oneOf(d, "none", "full")
	if tr.defect != "" {
		depth = "none"
	}
	m.Migration = harness.New(t, m.from.URL, m.to.URL, "--verify", depth, "--chunk-rows", oneOf(d, "20", "30", "100"))
	turning := *turns && !tr.source.sharded && failover == nil
	if turning {
		m.Flags = append(m.Flags, "--reverse")
	}
	t.Logf("%s to %s, %s", tr.source.name, target.Engine, strings.Join(m.Flags, " "))
	if tr.defect != "" {
		m.Arm(tr.defect, harness.Defect)
	}
	m.Arm("start.position", harness.Hold)
	m.Start("--follow")
	m.AwaitHit("start.position")
	writers := startCrowd(t, pool, families, tr.defect != "")
	m.Release("start.position")

	m.upset(oneOf(d, "chunk.read", "chunk.committed", "catchup.start", "apply.commit", "apply.committed"))
	writers.scripts.Wait()
	if !m.Reaches(spec.PhaseFollowing) {
		return m.Wait().String()
	}
	if failure := failover.betweenScripts(m, writers); failure != "" {
		return failure
	}
	writers.follow(writersPerSeed * tr.count)
	m.upset("apply.commit")
	failover.duringScripts(m, writers)
	writers.scripts.Wait()
	t.Log(writers)
	if writers.finished.Load() < writers.attempted.Load()/2 {
		t.Errorf("only %s", writers)
	}
	fence := "auto"
	if tr.source.sharded {
		fence = "none"
		writers.end()
	}
	failure := m.handOver(spec.PhaseFollowing, "cutover", "--fence", fence)
	if writers.end(); failure != "" {
		return failure
	}
	if failure := differences(t, source, target); failure != "" {
		return failure
	}
	if turning {
		if failure := m.turn(families, source, target); failure != "" {
			return failure
		}
	}
	if result := m.Wait(); result.Code != 0 {
		return result.String()
	}
	return ""
}

// setUp runs the statements. A vtgate takes each change of the VSchema at once, and then again from its watch, so for a
// while it may go back to one that lacks a table. Then the routes are published once more, and the filling is repeated.
func setUp(t *testing.T, source *servers.DB, before, fill []string) {
	harness.Eventually(t, "the tables to be filled", func() bool {
		_, err := source.Try(strings.Join(slices.Concat(before, fill), ";\n"))
		if err != nil && (source.Engine != servers.Vitess || !unrouted.MatchString(err.Error())) {
			t.Fatal(err)
		}
		before = []string{"ALTER VSCHEMA CREATE VINDEX spare USING xxhash", "ALTER VSCHEMA DROP VINDEX spare"}
		return err == nil
	})
}

var unrouted = regexp.MustCompile(`table \S+ (does not have a primary vindex|not found)`)

// upset cuts connections at random moments, and kills the worker: at the point, or now and then at a random moment.
func (m *migration) upset(point string) {
	pause := func() { time.Sleep(time.Duration(m.dice.IntN(700)) * time.Millisecond) }
	cut := func() {
		for range m.dice.IntN(2) {
			pause()
			oneOf(m.dice, m.from, m.to).Cut()
		}
	}
	if point != "apply.commit" && m.dice.percent(30) {
		pause()
		pause()
		if !m.Running() {
			return
		}
		m.Kill()
	} else {
		m.Arm(point, harness.Die)
		harness.Eventually(m.t, "the worker's death at "+point, func() bool { return !m.Running() })
		if !m.Hit(point) {
			return // It ended by itself, and to start it again would replay what blocked it.
		}
	}
	m.Start("--follow")
	pause()
	cut()
	cut()
}

// handOver may need a second attempt: on PostgreSQL, the first may be what finds a schema change.
func (m *migration) handOver(from spec.Phase, command string, args ...string) string {
	for attempt := 1; ; attempt++ {
		if !m.Reaches(from) {
			return m.Wait().String()
		}
		result := m.Do(command, append(args, "--timeout", harness.Patience.String())...)
		if result.Code == 0 {
			return ""
		}
		if m.t.Log(result); attempt == 2 {
			return result.String() + m.Output()
		}
	}
}

var seedInName = regexp.MustCompile(`\bs(\d+)_`)

// converge fails the test unless the trial ends with equal databases.
func (tr trial) converge(t *testing.T) {
	defer func() {
		if t.Failed() {
			t.Logf("Replay: go test ./tests/fuzz -run 'TestSeeds/%s' -first %d -seeds %d -batch %d -failovers=%t -turns=%t",
				tr.source.name, tr.first, tr.count, *batchSize, *failovers, *turns)
		}
	}()
	failure := tr.run(t)
	if failure == "" {
		return
	}
	var seeds []string
	for _, match := range seedInName.FindAllStringSubmatch(failure, -1) {
		seeds = append(seeds, match[1])
	}
	slices.Sort(seeds)
	t.Errorf("%s\nSeeds named above, each of which can be replayed alone with -seeds 1: %s", failure, list(slices.Compact(seeds)))
}

// convergeAll runs the seeds on every source, batch by batch.
func convergeAll(t *testing.T, sources []source, first, count int) {
	for _, from := range sources {
		for start := first; start < first+count; start = (start / *batchSize + 1) * *batchSize {
			tr := trial{source: from, first: start, count: min(first+count, (start / *batchSize + 1)**batchSize) - start}
			t.Run(fmt.Sprintf("%s/%d", from.name, start), func(t *testing.T) {
				t.Parallel()
				tr.converge(t)
			})
		}
	}
}
