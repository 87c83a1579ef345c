package fuzz

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

var failovers = flag.Bool("failovers", false, "promote a replica in every second batch")

// failover is the private primary of a trial, and the replica that will take its place. A nil one does nothing.
type failover struct {
	t       *testing.T
	source  *servers.DB
	replica *servers.Server
	// front is the writers' address.
	front *harness.Proxy
	// lossy says that the replica lacks the last transactions.
	lossy bool
}

func newFailover(t *testing.T, tr trial) *failover {
	batch := tr.first / *batchSize
	if !*failovers || tr.source.sharded || tr.defect != "" || batch%2 == 0 {
		return nil
	}
	primary := servers.Primary(t, servers.Engine(tr.source.name))
	source, err := primary.Create()
	if err != nil {
		t.Fatal(err)
	}
	return &failover{t: t, source: source, replica: primary.Replica(t), front: harness.NewProxy(t, source), lossy: batch%4 == 3}
}

// writable is the source at the writers' address.
func (f *failover) writable() *servers.DB {
	return &servers.DB{Engine: f.source.Engine, Name: f.source.Name, URL: f.front.URL, Server: f.source.Server}
}

// catchUp leaves nothing on the primary alone, not even a commit that has yet to be flushed.
func (f *failover) catchUp() {
	if f.source.Engine == servers.Postgres {
		f.source.SQL(f.t, "CHECKPOINT")
	}
	f.replica.CatchUp(f.t, f.source.Server)
}

func (f *failover) move(m *migration) {
	f.front.Redirect(f.replica)
	m.from.Redirect(f.replica)
	m.from.Up()
	*f.source = *f.source.On(f.replica)
}

// betweenScripts has the lossy failover, since a script goes on from the schema changes that it has made.
func (f *failover) betweenScripts(m *migration, writers *crowd) (failure string) {
	if f == nil {
		return ""
	}
	if f.replica.CopySlots(f.t, f.source.Server); !f.lossy {
		return ""
	}
	f.catchUp()
	f.replica.Promote(f.t)
	applied := m.Status().ChangesApplied
	harness.Eventually(f.t, "changes that the replica lacks", func() bool {
		time.Sleep(time.Second)
		return m.Status().ChangesApplied > applied+20 || !m.Running()
	})
	writers.reconnect(func() { f.move(m) })
	harness.Eventually(f.t, "the migration to meet the new primary", func() bool {
		return !m.Running() || strings.Contains(strings.Join(m.Status().Notes, ""), "promoted replica")
	})
	if m.Running() {
		return "" // it was so far behind that it had none of them
	}
	if result := m.Wait(); !strings.Contains(result.Output(), "the target already has") {
		return result.String()
	}
	m.Arm("source.moving", harness.Die)
	m.Do("replay", "--resync").Want(-1)
	m.Start("--follow")
	return ""
}

// duringScripts has the failover that loses nothing.
func (f *failover) duringScripts(m *migration, writers *crowd) {
	if f == nil || f.lossy {
		return
	}
	writers.reconnect(func() {
		m.from.Down()
		f.catchUp()
		f.replica.Promote(f.t)
		f.move(m)
	})
}
