package follow

import (
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestKeyChangeTakesNothingFromANewerRow(t *testing.T) {
	for name, from := range map[string]struct {
		engine         servers.Engine
		storage, image string
	}{
		"toast":   {servers.Postgres, "ALTER TABLE page ALTER body SET STORAGE EXTERNAL;", ""},
		"minimal": {servers.MySQL, "", "SET binlog_row_image = MINIMAL;"},
	} {
		t.Run(name, func(t *testing.T) {
			r := onShared(t, from.engine, servers.Postgres,
				"CREATE TABLE page (id INT PRIMARY KEY, body TEXT);"+from.storage+"INSERT INTO page VALUES (2, REPEAT('old', 9000))")
			r.startHeld("start.position")
			r.source.SQL(t, from.image+"UPDATE page SET id = 8; INSERT INTO page VALUES (2, REPEAT('new', 9000))")
			r.Release("start.position")
			r.finish()
		})
	}
}

const threeLevels = `
	CREATE TABLE top (id INT PRIMARY KEY);
	CREATE TABLE middle (id INT PRIMARY KEY, top INT, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE);
	CREATE TABLE leaf (id INT PRIMARY KEY, middle INT, FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE CASCADE);
	INSERT INTO top SELECT seq FROM seq_1_to_100; INSERT INTO middle SELECT id, id FROM top; INSERT INTO leaf SELECT id, id FROM top;
	ANALYZE TABLE top, middle, leaf;`

func TestChildrenOfAMiddleRowThatCameBack(t *testing.T) {
	r := onShared(t, servers.MariaDB, servers.Postgres, threeLevels, "--chunk-rows", "60", "--bulk-parallelism", "16")
	r.startHeld("chunk.start.middle")
	r.arrives("SELECT COUNT(*) FROM leaf")
	// The target now holds leaf 1, and will get a middle row 1 that is not its parent.
	r.source.SQL(t, "DELETE FROM top WHERE id = 1; INSERT INTO middle VALUES (1, 2)")
	r.Release("chunk.start.middle")
	r.finish()
}

func TestCatchUpEndsUnderSteadyCascades(t *testing.T) {
	r := onShared(t, servers.MariaDB, servers.MySQL, threeLevels)
	r.startHeld("start.position")
	stop := r.keepWriting(func(i int) []string {
		id := 1 + i%100
		return []string{
			fmt.Sprint("DELETE FROM top WHERE id = ", id), fmt.Sprintf("INSERT INTO top VALUES (%d)", id),
			fmt.Sprintf("INSERT INTO middle VALUES (%[1]d, %[1]d)", id), fmt.Sprintf("INSERT INTO leaf VALUES (%d, %d)", 1000+i, id),
		}
	})
	harness.Eventually(t, "a cascade", func() bool { return r.source.SQL(t, "SELECT MAX(id) > 1000 FROM leaf") == "1" })
	r.Release("start.position")
	r.Await(spec.PhaseFollowing)
	stop()
	r.finish()
}

func TestRowsThatAnAlterIgnoreDeletes(t *testing.T) {
	r := onShared(t, servers.MariaDB, servers.Postgres, items+"INSERT INTO item VALUES (3, 2)")
	r.Follow()
	// The index is gone again before any catalog is read.
	r.writeHeld("apply.commit", "INSERT INTO item VALUES (4, 4)")
	r.source.SQL(t, "ALTER IGNORE TABLE item ADD UNIQUE once (n); DROP INDEX once ON item")
	r.Release("apply.commit")
	r.arrives("SELECT id FROM item ORDER BY id")
	r.finish()
}

// One batch holds all of this, so the deletions of parents are gathered. Basket 4 has more items than one page.
func TestGatheredCascadesKeepTheirOrder(t *testing.T) {
	for _, to := range []servers.Engine{servers.Postgres, servers.MySQL} {
		t.Run(string(to), func(t *testing.T) {
			r := onShared(t, servers.MariaDB, to, `CREATE TABLE basket (id INT PRIMARY KEY);
				CREATE TABLE item (id INT PRIMARY KEY, basket INT, n INT, FOREIGN KEY (basket) REFERENCES basket (id) ON DELETE CASCADE);
				INSERT INTO basket VALUES (1), (2), (3), (4);
				INSERT INTO item VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0), (4, 3, 0), (5, NULL, 0); INSERT INTO item SELECT seq, 4, 0 FROM seq_100_to_4600`)
			r.Follow()
			r.source.SQL(t, `BEGIN;
				INSERT INTO item VALUES (6, 1, 0); UPDATE item SET basket = 2 WHERE id = 2; UPDATE item SET basket = 1 WHERE id = 3;
				DELETE FROM basket WHERE id IN (1, 4);
				INSERT INTO basket VALUES (1); INSERT INTO item VALUES (1, 1, 9), (7, 1, 9);
				SET binlog_row_image = MINIMAL; UPDATE item SET n = 5 WHERE id = 4; DELETE FROM basket WHERE id = 3;
				COMMIT`)
			r.finish()
		})
	}
}
