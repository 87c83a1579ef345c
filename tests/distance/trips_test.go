package distance

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

var routes = []harness.Pairing{{Source: servers.MariaDB, Target: servers.Postgres}, {Source: servers.Postgres, Target: servers.MariaDB}}

// readable is a proxy through which the requests are plain text.
func readable(t *testing.T, db *servers.DB) *harness.Proxy {
	p := harness.NewProxy(t, db)
	if db.Engine != servers.Postgres {
		p.URL += "?ssl-mode=DISABLED"
	}
	p.RoundTrips()
	return p
}

// work counts the round trips since the last call. How often penstock polls depends on the time, so a request
// that names no table counts once however often it comes, and the applier's reports and new connections not at all.
func work(p *harness.Proxy) int {
	named, others := 0, map[string]bool{}
	for _, request := range p.RoundTrips() {
		has := func(text string) bool { return bytes.Contains(request, []byte(text)) }
		switch {
		case has(shop.Shelf):
			named++
		case has("ledger") && !has("position"):
			others[string(request)] = true
		}
	}
	return named + len(others)
}

// trips are those to the source and to the target.
type trips struct{ before, under [2]int }

func cutOver(t *testing.T, route harness.Pairing, tables int) (counted trips) {
	source, target := servers.Database(t, route.Source), servers.Database(t, route.Target)
	if err := shop.AddShelves(source, tables); err != nil {
		t.Fatal(err)
	}
	// One counter runs ahead of its rows before the gate, one after it, and one both times.
	spend := func(shelves ...int) {
		for _, n := range shelves {
			source.SQL(t, fmt.Sprintf("BEGIN; INSERT INTO %s%d (name) VALUES ('lost'); ROLLBACK", shop.Shelf, n))
		}
	}
	spend(2, 4)
	from, to := readable(t, source), readable(t, target)
	m := harness.New(t, from.URL, to.URL)
	m.Arm("cutover.gate", harness.Hold)
	m.Arm("cutover.finish", harness.Hold)
	m.Start("--follow")
	m.Await(spec.PhaseFollowing)
	cutover := m.Background("cutover", m.ID, "--timeout", harness.Patience.String())
	m.AwaitHit("cutover.gate")
	counted.before = [2]int{work(from), work(to)}
	spend(3, 4)
	m.Release("cutover.gate")
	m.AwaitHit("cutover.finish")
	counted.under = [2]int{work(from), work(to)}
	m.Release("cutover.finish")
	cutover.Wait().Want(0)
	m.Wait().Want(0)
	for n := 1; n <= 4; n++ {
		next := fmt.Sprintf("INSERT INTO %s%d (name) VALUES ('next') RETURNING id", shop.Shelf, n)
		if got, want := target.SQL(t, next), []string{"4", "5", "5", "6"}[n-1]; got != want {
			t.Errorf("%s gives %s, and the source's counter stood at %s", next, got, want)
		}
	}
	return counted
}

func TestRoundTripsDoNotGrowWithTheTables(t *testing.T) {
	t.Parallel()
	const few, many = 20, 200
	// The status is read in one of a few forms, of which a short pause may see none.
	const polls = 4
	for _, route := range routes {
		t.Run(route.String(), func(t *testing.T) {
			t.Parallel()
			small, large := cutOver(t, route, few), cutOver(t, route, many)
			t.Logf("%d tables: %+v; %d tables: %+v", few, small, many, large)
			for side, name := range []string{"source", "target"} {
				if more := large.before[side] - small.before[side]; more > 2*(many-few) {
					t.Errorf("%d more tables take %d more round trips to the %s before the fence", many-few, more, name)
				}
				if more := large.under[side] - small.under[side]; more > polls {
					t.Errorf("%d more tables take %d more round trips to the %s under the fence", many-few, more, name)
				}
			}
		})
	}
}

// The step that adds an enum's labels is found done only once the step before it has made the type.
func TestAnEnumDoesNotSendTheTablesOneByOne(t *testing.T) {
	t.Parallel()
	const tables = 40
	source, target := servers.Database(t, servers.Postgres), servers.Database(t, servers.Postgres)
	source.SQL(t, "CREATE TYPE size AS ENUM ('small', 'large'); CREATE TYPE lid AS ENUM ('on'); CREATE TABLE jar (id int PRIMARY KEY, size size, lid lid)")
	if err := shop.AddShelves(source, tables); err != nil {
		t.Fatal(err)
	}
	to := readable(t, target)
	m := harness.New(t, source.URL, to.URL)
	m.Start()
	m.Wait().Want(0)
	creating := 0
	for _, request := range to.RoundTrips() {
		if bytes.Contains(request, []byte("CREATE TABLE")) {
			creating++
		}
	}
	if creating == 0 || creating > tables/4 {
		t.Errorf("%d tables are made in %d round trips", tables, creating)
	}
	harness.Equal(t, source, target)
}
