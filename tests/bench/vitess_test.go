package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/servers"
)

// The pipe reads through the same vtgate, in the workload that has no cap on a result.
func BenchmarkVitess(b *testing.B) {
	d, source := events(b, *rows), server(b, servers.Vitess, "source").Sharded(b)
	for parity, shard := range servers.Shards {
		share := strings.Replace(d.fill(mysql), "WHERE i <= @rows", fmt.Sprint("WHERE i <= @rows AND i % 2 = ", parity), 1)
		source.Shard(shard).SQL(b, "SET workload = 'dba';"+share)
	}
	source.SQL(b, servers.ShardByParity("events", "id"))
	compare(b, fmt.Sprintf("Copy %d rows, events, vitess with two shards → postgres", d.rows), "≤ 1.25×",
		migrate(d, source, postgres), pipe(d, source, postgres))
}
