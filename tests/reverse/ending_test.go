package reverse

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const items = "CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(9), n INT NOT NULL); INSERT INTO item VALUES (1, 'one', 1);"

func TestThePlanRefusesWhatCouldNotReturn(t *testing.T) {
	r := between(t, servers.MySQL, servers.Postgres, items)
	r.Plan("--redact", "item.name=mask").Want(1, "item.name is redacted", "--reverse")
	r.Plan("--where", "item=id > 0").Want(1, "item has a --where condition")
	r.Plan("--exclude-column", "item.n").Want(1, "item.n is NOT NULL and has no default")
	r.Run(append([]string{"plan", "--reverse"}, r.Ends()...)...).Want(64, "needs follow")

	role := "owner_" + r.target.Name
	r.target.SQL(t, fmt.Sprintf("CREATE ROLE %s LOGIN; ALTER DATABASE %s OWNER TO %[1]s", role, r.target.Name))
	t.Cleanup(func() { _, _ = r.target.Try(fmt.Sprintf("REASSIGN OWNED BY %s TO postgres; DROP ROLE %[1]s", role)) })
	r.Target = fmt.Sprintf("postgres://%s@%s/%s", role, r.target.Server.Address(), r.target.Name)
	r.Migrate().Want(1, "On the way back", "ALTER ROLE "+role+" REPLICATION")
	if made := r.target.SQL(t, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"); made != "0" {
		t.Error("a refused migration made a table")
	}

	r.Source, r.Target = servers.Database(t, servers.Vitess).URL, r.target.URL
	r.Plan().Want(1, "vitess gives a client none")
}

// The target's tables lack their keys until the load has ended, which is no reason to refuse the way back.
func TestResumesInTheMiddleOfTheLoad(t *testing.T) {
	r := between(t, servers.MariaDB, servers.Postgres, items)
	r.Arm("chunk.committed", harness.Die)
	r.Migrate().Want(-1)
	r.cutOver()
	r.target.SQL(t, "UPDATE item SET n = 2")
	r.holds(r.source, "SELECT n FROM item", "2")
}

func TestTurnedOnLaterWithHooksAndAWindow(t *testing.T) {
	r := between(t, servers.Postgres, servers.Postgres, items)
	calls, config := filepath.Join(t.TempDir(), "calls"), filepath.Join(t.TempDir(), "worker.yaml")
	hook := fmt.Sprintf("'echo $PENSTOCK_HOOK $PENSTOCK_LIVE >> %s'", calls)
	if err := os.WriteFile(config, fmt.Appendf(nil, "before_fence_command: %s\nafter_seal_command: %[1]s\nafter_undo_command: %[1]s\n", hook), 0o600); err != nil {
		t.Fatal(err)
	}
	r.Env, r.Flags = []string{"PENSTOCK_CONFIG=" + config}, nil
	r.Follow()
	r.hand("rollback").Want(1, "keeps no way back")
	r.Kill()
	r.Flags = []string{"--follow", "--reverse"}
	r.Follow()
	r.hand("rollback").Want(1, "nothing to roll back")
	r.Do("complete").Want(1, "no way back to give up")

	// A cutover that is undone takes its slot along.
	r.Arm("cutover.counters", harness.Hold)
	undone := r.Background("cutover", r.ID, "--timeout", harness.Patience.String())
	r.AwaitHit("cutover.counters")
	r.Do("cutover", "--withdraw").Want(0)
	undone.Wait().Want(1)
	r.Release("cutover.counters")
	r.holds(r.target, "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()", "0")

	r.hand("cutover").Want(0)
	r.hand("cutover").Want(0, "is cut over")
	r.target.SQL(t, "UPDATE item SET n = 2")
	r.holds(r.source, "SELECT n FROM item", "2")
	r.Do("abort").Want(1, "penstock rollback")
	r.Do("cleanup").Want(1, "penstock complete")
	r.Do("cleanup", "--unfence").Want(1, "written to since the seal", "penstock rollback", "--discard-target-writes")
	r.Do("rollback", "--dry-run").Want(0)
	r.rollBack()
	r.hand("rollback").Want(0, "is rolled back")
	r.hand("cutover").Want(0)
	r.Until("the way back", func(s spec.Status) bool {
		return s.Phase == spec.PhaseFollowingBack && s.Fence != nil && !s.Fence.Raised
	})

	r.Kill()
	r.Flags = []string{"--follow"}
	r.Migrate().Want(1, "its way back is open")
	r.Migrate("--reverse", "--reverse-window", "1ms").Want(0, "closed by itself")
	const handed = "before_fence source\nafter_seal target\n"
	if got, _ := os.ReadFile(calls); string(got) != "before_fence source\nafter_undo source\n"+handed+"before_fence target\nafter_seal source\n"+handed {
		t.Errorf("the hooks were called so:\n%s", got)
	}
	refuses(t, r.source, "UPDATE item SET n = 3", "fenced")
	r.target.SQL(t, "UPDATE item SET n = 3")
	r.Do("cleanup", "--unfence").Want(1, "item differs")
	r.wantComplete()
}

// The slot is on the server that is in production, so it goes although the source is lost.
func TestTheLogThatTheWayBackHoldsIsBounded(t *testing.T) {
	t.Parallel()
	r := on(t, servers.Database(t, servers.MariaDB), servers.Private(t, servers.Postgres).Database(t), tillSchema(servers.MariaDB), "--reverse-log-held", "20MB")
	proxy := harness.NewProxy(t, r.source)
	r.Source = proxy.URL
	r.cutOver()
	const triggers = `SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = DATABASE() AND trigger_name = 'audited'`
	r.holds(r.source, triggers, "0")
	proxy.Down()
	const twelveMegabytes = "SELECT pg_logical_emit_message(true, 'filler', repeat('x', 12000000))"
	r.target.SQL(t, twelveMegabytes)
	r.Until("a warning", func(s spec.Status) bool { return len(s.Warnings) > 0 })
	r.Do("status").Want(0, "closes by itself past 20 MB")
	r.target.SQL(t, twelveMegabytes)
	harness.Eventually(t, "a target with no slot and no guard", func() bool { return leftovers(t, r.target) == "" })
	proxy.Up()
	r.Wait().Want(0, "closed by itself", "--reverse-log-held")
	r.holds(r.source, triggers, "1")
	r.wantComplete()
}

func TestASourceThatIsLostInARollback(t *testing.T) {
	r := between(t, servers.MariaDB, servers.Postgres, items+"CREATE TRIGGER doubled BEFORE INSERT ON item FOR EACH ROW SET NEW.n = NEW.n * 2")
	proxy := harness.NewProxy(t, r.source)
	r.Source = proxy.URL
	r.cutOver()
	r.Arm("cutover.drain", harness.Die)
	asked := r.Background("rollback", r.ID, "--timeout", harness.Patience.String())
	r.Wait().Want(-1)
	asked.Wait()
	proxy.Down()
	refuses(t, r.target, "UPDATE item SET n = 2", "fenced")
	answer := r.Do("complete").Want(1, "the target may be fenced")
	_, lift, _ := strings.Cut(answer.Stderr, "open the target with: ")
	r.target.SQL(t, lift+"; UPDATE item SET n = 2")

	proxy.Up()
	r.Do("cleanup", append(r.Ends(), "--unfence", "--discard-target-writes")...).Want(0)
	r.holds(r.source, "INSERT INTO item VALUES (2, 'two', 2); SELECT n FROM item WHERE id = 2", "4")
}
