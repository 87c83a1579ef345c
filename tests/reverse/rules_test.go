package reverse

import (
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const family = `CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id));
	INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1);`

func TestOldOrphansAndNewSequencesReturn(t *testing.T) {
	t.Parallel()
	unchecked := map[servers.Engine]string{servers.MariaDB: "SET foreign_key_checks = 0;", servers.Postgres: "SET session_replication_role = replica;"}
	for _, route := range []harness.Pairing{{Source: servers.MariaDB, Target: servers.Postgres}, {Source: servers.Postgres, Target: servers.MariaDB}} {
		t.Run(route.String(), func(t *testing.T) {
			r := between(t, route.Source, route.Target, family+unchecked[route.Source]+"INSERT INTO child VALUES (2, 7)")
			next := map[servers.Engine]string{servers.MariaDB: "SELECT NEXTVAL(invoice);", servers.Postgres: "SELECT nextval('invoice');"}
			create := map[servers.Engine]string{servers.MariaDB: "CREATE SEQUENCE invoice NOCACHE;", servers.Postgres: "CREATE SEQUENCE invoice;"}
			r.cutOver()
			r.source.SQL(t, create[route.Source])
			r.target.SQL(t, "INSERT INTO child VALUES (3, 1);"+create[route.Target]+strings.Repeat(next[route.Target], 3))
			r.holds(r.source, "SELECT count(*) FROM child", "3")
			r.rollBack()
			r.holds(r.source, "SELECT parent FROM child ORDER BY id", "1\n7\n1")
			if got := r.source.SQL(t, next[route.Source]); got != "4" {
				t.Errorf("after three numbers on the target, the source hands out %s", got)
			}
			if strings.Contains(r.Output(), "loaded again") {
				t.Error(r.Output())
			}
		})
	}
}

func TestRulesThatAPreparedTargetLacks(t *testing.T) {
	r := between(t, servers.Postgres, servers.Postgres, family+"ALTER TABLE child ADD n int UNIQUE, ADD age int CHECK (age > 0)", "--data-only")
	r.target.SQL(t, "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, parent int, n int, age int)")
	r.Plan().Want(0, "child.age is not fully guarded", "child_n_key", "child_parent_fkey", "would bar the rollback")
	r.cutOver()
	refuses(t, r.target, "INSERT INTO child (id, n) VALUES (2, 5), (3, 5)", "guard")
	r.target.SQL(t, "INSERT INTO child VALUES (2, 7)")
	r.holds(r.source, "SELECT count(*) FROM child", "2")
	const versions = "SELECT xmin FROM child WHERE id = 1"
	before := r.source.SQL(t, versions)
	r.hand("rollback").Want(1, "child_parent_fkey")
	r.target.SQL(t, "INSERT INTO parent VALUES (7)")
	r.rollBack()
	if r.source.SQL(t, versions) != before {
		t.Error("a row of the source that has not changed was written again")
	}
}

func TestASchemaChangeWhileTheWayBackIsPlanned(t *testing.T) {
	r := between(t, servers.MariaDB, servers.Postgres, family+"CREATE TABLE brief (id INT PRIMARY KEY); ALTER TABLE child ADD brief INT")
	r.Arm("plan.back", harness.Hold)
	r.Start()
	r.AwaitHit("plan.back")
	r.source.SQL(t, "DROP TABLE brief; ALTER TABLE child DROP brief")
	r.Release("plan.back")
	r.Await(spec.PhaseFollowing)
	r.hand("cutover").Want(0)
	r.target.SQL(t, "INSERT INTO child VALUES (2, 1)")
	r.holds(r.source, "SELECT count(*) FROM child", "2")
}
