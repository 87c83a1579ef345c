package service

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/servers"
)

// The cluster's audit holds each history to 10,000 events, and each event to 256 KB.
func TestTwoThousandSmallTables(t *testing.T) {
	t.Parallel()
	const tables = 2000
	source, target := servers.Database(t, servers.Postgres), servers.Database(t, servers.Postgres)
	var create, read, want strings.Builder
	for i := range tables {
		fmt.Fprintf(&create, "CREATE TABLE t%d (id int PRIMARY KEY, note varchar(20)); INSERT INTO t%[1]d VALUES (%[1]d, '%s');\n", i, canary)
		fmt.Fprintf(&read, "SELECT * FROM t%d;\n", i)
		fmt.Fprintf(&want, "%d\t%s\n", i, canary)
	}
	source.SQL(t, create.String())
	c := newCluster(t, source.URL, target.URL)
	c.dev()
	c.Migrate().Want(0, "2,000 rows")
	if got := target.SQL(t, read.String()); got+"\n" != want.String() {
		t.Errorf("the target has other rows:\n%.500s", got)
	}
	if status := c.Status("--config", c.config); len(status.Tables) != tables || status.Verify == nil || status.Verify.Equal != tables {
		t.Errorf("the status has %d tables, and the report %+v", len(status.Tables), status.Verify)
	}
}
