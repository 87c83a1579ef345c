package follow

import (
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const memoryLimit = 500 << 20

// drain applies a backlog of so many transactions, each of so many rows of about that many bytes.
func drain(t *testing.T, from servers.Engine, transactions, rows, width int) {
	r := between(t, servers.Private(t, from).Database(t), servers.Private(t, servers.Postgres).Database(t),
		"CREATE TABLE event (id BIGINT PRIMARY KEY, n INT, note TEXT)")
	r.Flags = nil
	r.Follow()
	r.writeHeld("apply.commit", "INSERT INTO event VALUES (0, 0, '')")
	for i := range transactions {
		r.source.SQL(t, fmt.Sprintf("INSERT INTO event SELECT %d + i, i %% 1000, REPEAT(MD5(CONCAT(i)), %d) FROM %s", i*rows, width/32, from.Series(rows)))
	}
	r.Release("apply.commit")
	for i := range transactions {
		r.arrives(fmt.Sprint("SELECT id FROM event WHERE id = ", (i+1)*rows))
	}
	r.arrives("SELECT COUNT(*), SUM(id), SUM(n), SUM(LENGTH(note)) FROM event")
	r.Do("cutover", "--timeout", harness.Patience.String()).Want(0)
	r.Wait().Want(0)
	peak := r.PeakMemory()
	if t.Logf("peak memory: %d MB", peak>>20); peak > memoryLimit {
		t.Errorf("more than %d MB", memoryLimit>>20)
	}
}

// The transaction is larger than the limit, and the servers store it small.
func TestTransactionOfWideRowsInBoundedMemory(t *testing.T) {
	t.Parallel()
	drain(t, servers.Postgres, 1, 10_000, 60_000)
}
