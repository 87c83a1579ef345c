package follow

import (
	"syscall"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestReplayedChunkDoesNotOverwriteANewerValue(t *testing.T) {
	r := onShared(t, servers.Postgres, servers.Postgres, items)
	r.Follow()
	r.Arm("chunk.read", harness.Hold)
	replay := r.Background("replay", r.ID, "--chunk", "1")
	r.AwaitHit("chunk.read")
	r.source.SQL(t, "UPDATE item SET n = 10 WHERE id = 1; DELETE FROM item WHERE id = 2")
	r.Release("chunk.read")
	replay.Wait().Want(0)
	r.finish()
}

func TestReplayOnATargetThatSortsKeysDifferently(t *testing.T) {
	r := onShared(t, servers.MariaDB, servers.Postgres, `CREATE TABLE word (id VARCHAR(8) COLLATE utf8mb4_general_ci PRIMARY KEY);
		INSERT INTO word SELECT CONCAT(ELT(1 + seq % 6, 'a', 'B', 'c', 'D', '_', 'é'), seq) FROM seq_1_to_300; ANALYZE TABLE word`, "--chunk-rows", "100")
	r.Follow()
	if chunks := r.Status().Chunks.Total; chunks < 3 {
		t.Fatalf("%d chunks", chunks)
	}
	r.Arm("chunk.committed", harness.Hold)
	replay := r.Background("replay", r.ID, "--chunk", "2")
	r.AwaitHit("chunk.committed")
	r.Release("chunk.committed")
	replay.Wait().Want(0)
	r.finish()
}

// The applier is frozen with rows written: before its check of the ledger, or holding the ledger's lock.
func TestFrozenApplierWritesNothing(t *testing.T) {
	for _, test := range []struct {
		from, to servers.Engine
		point    string
	}{
		{servers.Postgres, servers.MySQL, "apply.locked"},
		{servers.MySQL, servers.Postgres, "apply.locked"},
		{servers.MariaDB, servers.MariaDB, "apply.commit"},
	} {
		t.Run(string(test.from)+"-"+string(test.to), func(t *testing.T) {
			old := onShared(t, test.from, test.to, items)
			old.Follow()
			old.writeHeld(test.point, "UPDATE item SET n = 10 WHERE id = 1")
			old.Signal(syscall.SIGSTOP)
			old.Release(test.point)

			// The replacement has a Temporal of its own, so only the ledger stands between the two.
			r := between(t, old.source, old.target, "UPDATE item SET n = 20 WHERE id = 1; TRUNCATE item; INSERT INTO item VALUES (1, 30)")
			r.ID = old.ID
			r.Follow()
			r.finish()
			r.target.SQL(t, "UPDATE item SET n = 40; INSERT INTO item VALUES (3, 3)")

			old.Signal(syscall.SIGCONT)
			old.Wait()
			if got := r.target.SQL(t, "SELECT id, n FROM item ORDER BY id"); got != "1\t40\n3\t3" {
				t.Errorf("the woken applier wrote: %q", got)
			}
		})
	}
}

// MySQL's own TRUNCATE would commit at once, apart from the position.
func TestTruncateStaysInTheAppliersTransaction(t *testing.T) {
	r := onShared(t, servers.MySQL, servers.MySQL, items)
	r.Follow()
	r.writeHeld("apply.commit", "TRUNCATE item")
	if rows := r.target.SQL(t, "SELECT COUNT(*) FROM item"); rows != "2" {
		t.Errorf("%s rows before the commit", rows)
	}
	r.Kill()
	r.Release("apply.commit")
	r.source.SQL(t, "INSERT INTO item VALUES (3, 3)")
	r.Follow()
	r.finish()
}

func TestPauseAndLag(t *testing.T) {
	r := onShared(t, servers.Postgres, servers.MariaDB, items)
	r.Follow()
	r.Do("pause").Want(0)
	r.source.SQL(t, "INSERT INTO item VALUES (3, 3)")
	r.Until("lag", func(s spec.Status) bool { return s.Paused && s.LagSeconds > 3 && s.LagBytes > 0 && s.LogHeldBytes > 0 })
	if rows := r.target.SQL(t, "SELECT COUNT(*) FROM item"); rows != "2" {
		t.Errorf("%s rows while paused", rows)
	}
	r.Do("resume").Want(0)
	r.arrives("SELECT COUNT(*) FROM item")
	r.Until("no lag on an idle source", func(s spec.Status) bool { return s.LagSeconds < 3 })

	r.writeHeld("apply.commit", "INSERT INTO item VALUES (4, 4)")
	r.Until("the lag of a stuck applier", func(s spec.Status) bool { return s.LagSeconds > 3 })
	r.Release("apply.commit")
	r.finish()
}
