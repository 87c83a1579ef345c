package vitess_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/vitess"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestValuesAreStreamedAsCopied(t *testing.T) {
	t.Parallel()
	values := maps.Clone(logtest.MySQLValues)
	// A tablet spells a DOUBLE with an exponent, and orders a document's keys in its own way. The cases hold both to their values.
	delete(values, "DOUBLE")
	values["JSON"] = []string{
		`'null'`, `'{"a": [true, false, null, {}], "b": "\\u0000\\"\\\\/\\n<é😀"}'`, `'[-2147483649, 18446744073709551615, 1.0, 1e-7]'`,
		"JSON_ARRAY(1.50, -0.001, 12345678901234567890.123456789012, DATE'2024-02-29')",
	}
	schema, inserts := logtest.ValueTables(values)
	schema += "CREATE TABLE made (id INT PRIMARY KEY, hidden INT INVISIBLE DEFAULT 3, v INT AS (id + 1) VIRTUAL, s INT AS (id + 2) STORED)"
	logtest.Start(t, vitess.Engine, servers.Database(t, servers.Vitess), schema).
		WantAsCopied("SET sql_mode = 'ALLOW_INVALID_DATES';" + inserts + "INSERT INTO made (id) VALUES (1)")
}

func TestEventsOfTwoShards(t *testing.T) {
	t.Parallel()
	db := servers.Sharded(t)
	rig := logtest.Start(t, vitess.Engine, db, `CREATE TABLE fixed (id INT PRIMARY KEY, doc JSON); CREATE TABLE loose (id INT PRIMARY KEY, hall INT, n INT);
		CREATE TABLE other (id INT PRIMARY KEY);`+servers.ShardByParity("fixed", "id")+";"+servers.ShardByParity("loose", "hall")+";"+servers.ShardByParity("other", "id"))
	rig.Want("INSERT INTO other (id) VALUES (1); INSERT INTO fixed (id) VALUES (1)", "insert fixed 1,NULL")
	rig.Want("INSERT INTO fixed (id) VALUES (2); UPDATE fixed SET doc = '[]' WHERE id = 2; DELETE FROM fixed WHERE id = 2",
		"insert fixed 2,NULL", "update fixed 2,NULL 2,[]", "delete fixed 2,[]")
	rig.Want("INSERT INTO loose (id, hall, n) VALUES (1, 0, 0); UPDATE loose SET n = 1; DELETE FROM loose",
		"touch loose 1,0,0", "update loose 1,0,0 1,0,1", "touch loose 1,0,1")

	db.SQL(t, "UPDATE fixed SET doc = JSON_ARRAY(TIME'-100:00:00.5')")
	events, err := rig.Drain()
	if logtest.Must(t, err); len(events) == 0 || events[len(events)-1].Op != drivers.Touch {
		t.Errorf("a TIME in JSON, which a tablet misprints, gave %q", rig.Lines(events))
	}
	rig.Want("CREATE INDEX by_n ON loose (n)", "schema", "schema")
	rig.Want("/* note */ TRUNCATE fixed", "stale fixed", "stale fixed")

	// A table's events up to its Since are left out, on each shard, and those of other tables are not.
	db.SQL(t, "INSERT INTO fixed (id) VALUES (3), (4); TRUNCATE fixed; INSERT INTO loose (id, hall, n) VALUES (5, 1, 0)")
	rig.Tables[0].Since = rig.Mark()
	rig.Want("INSERT INTO fixed (id) VALUES (7)", "touch loose 5,1,0", "insert fixed 7,NULL")

	start := time.Now()
	_, err = rig.Until(func(commit drivers.Event, _ []drivers.Event) bool { return commit.Time.After(start) })
	logtest.Must(t, err)

	db.SQL(t, "INSERT INTO loose (id, hall, n) VALUES (9, 1, 0)")
	rig.Tables[1].Table.Columns[2].Type.Kind = drivers.Bool
	rig.WantRefusal("loose.n is int (integer) in the VStream, but int (bool) in the plan")
}

func TestAPositionThatLeadsNowhereIsRefused(t *testing.T) {
	t.Parallel()
	db := servers.Sharded(t)
	rig := logtest.Start(t, vitess.Engine, db, "CREATE TABLE t (id INT PRIMARY KEY);"+servers.ShardBy("t", "id"))
	now := string(rig.From)
	rig.From = drivers.Position(strings.Replace(now, `"80-"`, `"80-c0"`, 1))
	rig.WantRefusal("has been resharded, from -80 80-c0 to -80 80-")

	// This row is what a reshard writes on each old shard when it switches the writes.
	rig.From = drivers.Position(now)
	db.AnyShard().SQL(t, fmt.Sprintf(`INSERT INTO _vt.resharding_journal (id, db_name, val) VALUES (%d, 'vt_%[2]s_-80',
		'id:1 migration_type:SHARDS participants:{keyspace:"%[2]s" shard:"-80"} shard_gtids:{keyspace:"%[2]s" shard:"-40"} shard_gtids:{keyspace:"%[2]s" shard:"40-80"}')`,
		time.Now().UnixNano(), db.Name))
	rig.WantRefusal("has been resharded, from -80 to -40 40-80")

	rig.From = drivers.Position(regexp.MustCompile(`/\w{8}-`).ReplaceAllString(now, "/00000000-"))
	rig.WantRefusal("no longer has the changes after the saved position")
}

func TestCascadesFromRowsThatMoveAreNotFollowed(t *testing.T) {
	t.Parallel()
	db := servers.Sharded(t)
	rig := logtest.Start(t, vitess.Engine, db, `CREATE TABLE a (id INT PRIMARY KEY);
		CREATE TABLE b (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE);
		CREATE TABLE c (a INT, b INT, PRIMARY KEY (a, b), FOREIGN KEY (b) REFERENCES b (id) ON DELETE CASCADE);
		CREATE TABLE _kept_old (id INT PRIMARY KEY);`+
		servers.ShardBy("a", "id")+";"+servers.ShardBy("b", "a")+";"+servers.ShardBy("c", "a")+";"+servers.ShardBy("_kept_old", "id"))
	var followed []string
	for _, table := range rig.Planned() {
		followed = append(followed, table.Name.Name)
	}
	if !slices.Equal(followed, []string{"a", "b"}) {
		t.Errorf("%q are followed", followed)
	}
}
