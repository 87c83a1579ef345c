package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

var intoPostgres = []harness.Pairing{mysqlToPostgres, postgresToPostgres}

// backlog writes changes to a source of its own, and tells when a target has them all.
type backlog struct {
	source, target            *servers.DB
	random                    *rand.Rand
	rows, lastID, lastDeleted int
}

func newBacklog(b *testing.B, engine servers.Engine, rows int) *backlog {
	source := events(b, rows).into(b, newSource(b, engine))
	return &backlog{source, newTarget(b, postgres), rand.New(rand.NewPCG(1, 2)), rows, rows, 0}
}

// insert returns a statement that adds rows shaped like the table's own.
func (l *backlog) insert(count int) string {
	l.lastID += count
	return fmt.Sprintf(`INSERT INTO events SELECT i + %d, i * 7919 %% 100003, CONCAT('n', i, '@example.com'), 12.5, 0.25, 3,
		TIMESTAMP '2025-01-01 00:00:00', '{"n": 1, "tag": "new"}', REPEAT(MD5(CONCAT(i)), 3) FROM %s;`,
		l.lastID-count, l.source.Engine.Series(count))
}

// mixed commits transactions of 40 updates of scattered rows, 40 inserts, and 20 deletes of the oldest rows.
func (l *backlog) mixed(t testing.TB, changes int) {
	var script strings.Builder
	for range max(1, changes/100) {
		ids := make([]string, 40)
		for i := range ids {
			ids[i] = fmt.Sprint(l.lastDeleted + 1 + l.random.IntN(l.rows-l.lastDeleted))
		}
		fmt.Fprintf(&script, "BEGIN; UPDATE events SET amount = amount + 1 WHERE id IN (%s); %s\n", strings.Join(ids, ","), l.insert(40))
		fmt.Fprintf(&script, "DELETE FROM events WHERE id > %d AND id <= %d; COMMIT;\n", l.lastDeleted, l.lastDeleted+20)
		l.lastDeleted += 20
	}
	l.source.SQL(t, script.String())
}

// arrival waits inside the target until the last inserted row is there.
func (l *backlog) arrival(t testing.TB) {
	l.target.SQL(t, fmt.Sprintf(`DO $$BEGIN
		WHILE NOT EXISTS (SELECT FROM events WHERE id = %d) LOOP PERFORM pg_sleep(0.01); COMMIT; END LOOP; END$$`, l.lastID))
}

// drainer follows the backlog's source. Each run writes while the migration is paused, and is timed from `resume`.
func (l *backlog) drainer(b *testing.B, write func(testing.TB)) func(testing.TB) sample {
	m := harness.New(b, l.source.URL, l.target.URL)
	m.Follow()
	m.Do("pause").Want(0)
	l.target.SQL(b, "VACUUM events") // as the subscriber's table is
	return func(t testing.TB) sample {
		write(t)
		settle(t)
		s := timed(func() {
			m.Do("resume").Want(0)
			l.arrival(t)
		})
		m.Do("pause").Want(0)
		s.memory = highWater(t, m.Pid())
		return s
	}
}

// highWater returns the peak memory of a running process.
func highWater(t testing.TB, pid int) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, err = fmt.Sscan(line, &kilobytes)
	must(t, err)
	return kilobytes << 10
}

// subscription is PostgreSQL's own logical replication, on the same table and the same changes.
func subscription(b *testing.B, rows, changes int) contender {
	l := newBacklog(b, postgres, rows)
	events(b, rows).into(b, l.target)
	l.source.SQL(b, "CREATE PUBLICATION bench FOR TABLE events")
	l.target.SQL(b, fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION bench WITH (copy_data = false, enabled = false)",
		l.target.Name, l.source.URL))
	b.Cleanup(func() { l.target.SQL(b, "DROP SUBSCRIPTION "+l.target.Name) })
	return contender{"logical replication", func(t testing.TB) sample {
		l.mixed(t, changes)
		settle(t)
		defer l.target.SQL(t, "ALTER SUBSCRIPTION "+l.target.Name+" DISABLE")
		return timed(func() {
			l.target.SQL(t, "ALTER SUBSCRIPTION "+l.target.Name+" ENABLE")
			l.arrival(t)
		})
	}}
}

func BenchmarkDrain(b *testing.B) {
	each(b, intoPostgres, func(b *testing.B, p harness.Pairing) {
		changes := scaled(200_000)
		l := newBacklog(b, p.Source, *rows)
		baseline := subscription(b, *rows, changes) // first, or penstock's slot would have to read past its load
		compare(b, fmt.Sprintf("Drain %d changes in transactions of 100, %s", changes, route(p)), "≤ 0.7×",
			l.drainer(b, func(t testing.TB) { l.mixed(t, changes) }), baseline)
	})
}

func BenchmarkHugeTransaction(b *testing.B) { compareTransactions(b, 1) }

func BenchmarkTenfoldBacklog(b *testing.B) { compareTransactions(b, 10) }

func compareTransactions(b *testing.B, count int) {
	each(b, intoPostgres, func(b *testing.B, p harness.Pairing) {
		l := newBacklog(b, p.Source, 1000)
		compare(b, fmt.Sprintf("Drain %d × one transaction of %d rows, %s", count, *rows, route(p)), "≤ 500 MB",
			l.drainer(b, func(t testing.TB) {
				for range count {
					l.source.SQL(t, l.insert(*rows))
				}
			}))
	})
}

// The pause runs from the client's last acknowledged commit until `cutover` returns.
func BenchmarkCutover(b *testing.B) {
	each(b, append(routes, mariadbToPostgres), func(b *testing.B, p harness.Pairing) {
		for name, size := range map[string]int{"small": scaled(300_000), "large": scaled(3_000_000)} {
			b.Run(name, func(b *testing.B) {
				source := newSource(b, p.Source)
				must(b, shop.Create(source, size))
				work := fmt.Sprintf("Write pause at 200 transactions a second, %d rows, %s", size, route(p))
				compare(b, work, "≤ 1 s", func(t testing.TB) sample { return writePause(t, source, newTarget(t, p.Target)) })
			})
		}
	})
}

func writePause(t testing.TB, source, target *servers.DB) sample {
	m := harness.New(t, source.URL, target.URL)
	s := pauseOf(t, m, source, "cutover", func() { m.Follow() })
	m.Wait().Want(0)
	s.memory = m.PeakMemory()
	m.Do("cleanup", append(m.Ends(), "--unfence")...).Want(0)
	return s
}

// pauseOf has a client write to the live side, from before ready until the command has fenced it.
func pauseOf(t testing.TB, m *harness.Migration, live *servers.DB, command string, ready func()) sample {
	client, err := shop.Start(live, 200)
	must(t, err)
	ready()
	m.Until("little lag", func(s spec.Status) bool { return s.LagSeconds < 1 && len(client.Tally().Receipts) > 200 })
	m.Do(command).Want(0)
	returned := time.Now()
	return sample{elapsed: returned.Sub(client.Stop().LastCommit)}
}

// BenchmarkWayBack sets the pauses of a cutover with --reverse, and of its rollback, beside that of a plain one.
func BenchmarkWayBack(b *testing.B) {
	each(b, routes, func(b *testing.B, p harness.Pairing) {
		source, size := newSource(b, p.Source), scaled(300_000)
		must(b, shop.Create(source, size))
		var back sample
		there := func(t testing.TB) sample {
			target := newTarget(t, p.Target)
			m := harness.New(t, source.URL, target.URL, "--reverse")
			s := pauseOf(t, m, source, "cutover", func() { m.Follow() })
			back = pauseOf(t, m, target, "rollback", func() { m.Await(spec.PhaseFollowingBack) })
			s.memory = highWater(t, m.Pid())
			m.Do("abort").Want(0)
			return s
		}
		compare(b, fmt.Sprintf("Write pause with --reverse, %d rows, %s", size, route(p)), "≤ 0.2 s more; rollback ≤ 1 s", there,
			contender{"without", func(t testing.TB) sample { return writePause(t, source, newTarget(t, p.Target)) }},
			contender{"its rollback", func(testing.TB) sample { return back }})
	})
}
