package tests

import (
	"strconv"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

// live is the migration of a shop whose client writes without a break.
type live struct {
	*harness.Migration
	t              *testing.T
	source, target *servers.DB
	// link carries penstock's connections to the target.
	link   *harness.Proxy
	client *shop.Client
}

func newLive(t *testing.T, source, target *servers.DB, purchases int) *live {
	must(t, shop.Create(source, purchases))
	analyze(t, source, "purchase")
	link := harness.NewProxy(t, target)
	client, err := shop.Start(source, 25)
	must(t, err)
	t.Cleanup(func() { client.Stop() })
	return &live{harness.New(t, source.URL, link.URL, "--chunk-rows", "2000"), t, source, target, link, client}
}

// following returns a small shop that is ready for its cutover.
func following(t *testing.T, pairing harness.Pairing) *live {
	l := newLive(t, servers.Database(t, pairing.Source), servers.Database(t, pairing.Target), 100)
	l.Follow()
	return l
}

// startCutover allows so much time that a busy machine alone never undoes the cutover.
func (l *live) startCutover() *harness.Command {
	return l.Background("cutover", l.ID, "--timeout", harness.Patience.String())
}

// holdCutover starts a cutover and returns once it stands at the point.
func (l *live) holdCutover(point string) *harness.Command {
	l.t.Helper()
	l.Arm(point, harness.Hold)
	cutover := l.startCutover()
	harness.Eventually(l.t, point, func() bool { return l.Hit(point) || !cutover.Running() })
	if !l.Hit(point) {
		l.t.Fatalf("%s was not reached: %s\n%s", point, cutover.Wait(), l.Output())
	}
	return cutover
}

// cutOver cuts over, which must succeed.
func (l *live) cutOver() {
	l.t.Helper()
	if result := l.startCutover().Wait(); result.Code != 0 {
		l.t.Fatalf("%s\n%s", result, l.Output())
	}
	l.wantSealed()
}

// wantWritable waits for a purchase on the source, and returns its receipt.
func (l *live) wantWritable() int64 {
	l.t.Helper()
	next := len(l.client.Tally().Receipts) + 1 // the one in hand may have committed already
	harness.Eventually(l.t, "a purchase on the source", func() bool { return len(l.client.Tally().Receipts) > next })
	return l.client.Tally().Receipts[next]
}

// wantFollowing sees a new purchase arrive on the target, and the migration ready for a cutover.
func (l *live) wantFollowing() {
	l.t.Helper()
	query := "SELECT COUNT(*) FROM purchase WHERE receipt = " + strconv.FormatInt(l.wantWritable(), 10)
	harness.Eventually(l.t, "the purchase on the target", func() bool {
		count, _ := l.target.Try(query) // the table may be reloading
		return count == "1" || !l.Running()
	})
	l.Await(spec.PhaseFollowing)
}

// wantFenced sees the source refuse both the client's open connection and a new one.
func (l *live) wantFenced() {
	l.t.Helper()
	if _, err := l.source.Try("INSERT INTO customer (email, name) VALUES ('late@example.com', 'Late')"); err == nil {
		l.t.Fatal("the source takes writes")
	}
	refused := l.client.Tally().Refused
	harness.Eventually(l.t, "the client to be refused", func() bool { return l.client.Tally().Refused > refused })
}

// wantSealed checks the one good end of a cutover.
func (l *live) wantSealed() {
	l.t.Helper()
	l.Wait().Want(0)
	l.wantFenced()
	harness.Equal(l.t, l.source, l.target)
	arrived := "\n" + l.target.SQL(l.t, "SELECT receipt FROM purchase WHERE receipt > 0") + "\n"
	for _, receipt := range l.client.Tally().Receipts {
		if !strings.Contains(arrived, "\n"+strconv.FormatInt(receipt, 10)+"\n") {
			l.t.Fatalf("the client saw purchase %d commit, but the target lacks it", receipt)
		}
	}
	wantRows(l.t, l.target, `INSERT INTO purchase (receipt, customer_id, total) VALUES (0, 1, 1);
		SELECT receipt FROM purchase ORDER BY id DESC LIMIT 1`, "0")
	if l.source.Engine == postgres {
		wantRows(l.t, l.source, "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()", "")
	}
}

// wantAborted checks that the source is as it was found.
func (l *live) wantAborted() {
	l.t.Helper()
	l.Wait().Want(1, "aborted")
	l.wantWritable()
	wantNoTrace(l.t, l.source)
}

// wantNoTrace fails the test if a source, which had no trigger or function, holds anything of penstock's.
func wantNoTrace(t *testing.T, source *servers.DB) {
	t.Helper()
	if source.Engine == postgres {
		wantRows(t, source, `SELECT slot_name FROM pg_replication_slots WHERE database = current_database();
			SELECT pubname FROM pg_publication; SELECT tgname FROM pg_trigger WHERE NOT tgisinternal;
			SELECT proname FROM pg_proc WHERE proname ~ 'penstock'; SELECT nspname FROM pg_namespace WHERE nspname ~ 'penstock'`, "")
		return
	}
	wantRows(t, source, "SHOW TRIGGERS; SHOW TABLES LIKE '%penstock%'", "")
}
