package fuzz

import (
	"fmt"

	"github.com/penstock-db/penstock/tests/servers"
)

// A vtgate changes no column that decides a row's shard, and a shard knows only its own keys.
// So an application of a sharded keyspace writes in other ways than these tables' other writers.

// route returns the statements that spread the tables over the shards. The rows of a table that
// moves are placed by u, and the others by their key.
func (f *family) route() []string {
	statements := []string{servers.ShardBy(f.journal, "id")}
	for _, t := range f.tables {
		if t.moves {
			statements = append(statements, servers.ShardByParity(t.name, "u"))
		} else {
			statements = append(statements, servers.ShardBy(t.name, "id"))
		}
	}
	return statements
}

// place puts a row on a shard. Where it may be on the other one, it is deleted there first, and
// each key has one writer, so that no key stays on both.
func (a *author) place(t *table, n int) transaction {
	insert := func() string {
		return "INSERT IGNORE INTO " + t.name + " (" + t.columns() + ") VALUES (" + a.values(a.dice, t, n, 0, a.key()) + ")"
	}
	if !t.moves {
		return transaction{insert()}
	}
	n += a.number - n%writersPerSeed
	return transaction{"DELETE FROM " + t.name + " WHERE " + t.is(n), insert()}
}

func (a *author) changeShards() transaction {
	t, n := a.table(), a.key()
	switch roll := a.IntN(100); {
	case roll < 50:
		return a.place(t, n)
	case roll < 65:
		return transaction{"UPDATE " + t.name + " SET v = v + 1 WHERE " + oneOf(a.dice, t.is(n), fmt.Sprint("v % 9 = ", n%9))}
	case roll < 80:
		return transaction{fmt.Sprintf("UPDATE %s SET big = %s, doc = JSON_SET(doc, '$.n', %d) WHERE %s", t.name, big(a.dice), a.key(), t.is(n))}
	case roll < 90: // a change of key
		return append(transaction{"DELETE FROM " + t.name + " WHERE " + t.is(n)}, a.place(t, a.key())...)
	}
	return transaction{"DELETE FROM " + t.name + " WHERE " + oneOf(a.dice, t.is(n), fmt.Sprint("v % 23 = ", n%23))}
}
