package vitess

import (
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestVerifyAtEveryDepthOnEitherSide(t *testing.T) {
	t.Parallel()
	const (
		rows   = 24_000
		schema = "CREATE TABLE reading (id BIGINT PRIMARY KEY, tag VARCHAR(8)); CREATE TABLE visit (n BIGINT);"
		values = "i, LEFT(MD5(CONCAT(i)), 8)"
	)
	sharded, solo, plain := servers.Sharded(t), servers.Database(t, servers.Vitess), servers.Database(t, servers.Postgres)
	sharded.SQL(t, schema+servers.ShardByParity("reading", "id")+";"+servers.ShardByParity("visit", "n"))
	sharded.FillByParity(t, "reading", values, rows)
	sharded.FillByParity(t, "visit", "i", rows)
	for db, engine := range map[*servers.DB]servers.Engine{solo.AnyShard(): servers.Vitess, plain: servers.Postgres} {
		db.SQL(t, schema+"INSERT INTO reading SELECT "+values+" FROM "+engine.Series(rows)+"; INSERT INTO visit SELECT i FROM "+engine.Series(rows))
	}
	want := func(codes map[string]int) {
		t.Helper()
		for depth, code := range codes {
			harness.New(t, sharded.URL, plain.URL).Verify("--depth", depth).Want(code)
			harness.New(t, plain.URL, solo.URL).Verify("--depth", depth).Want(code)
		}
	}
	want(map[string]int{"full": 0, "sample": 0, "count": 0})
	plain.SQL(t, "UPDATE reading SET tag = 'changed' WHERE id = 23999")
	want(map[string]int{"full": 1})
	plain.SQL(t, "UPDATE reading SET tag = 'changed'")
	want(map[string]int{"sample": 1})
	plain.SQL(t, "DELETE FROM visit WHERE n = 5")
	want(map[string]int{"count": 1})
}
