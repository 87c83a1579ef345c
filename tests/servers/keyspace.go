package servers

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A running cluster cannot make a sharded keyspace, so it starts with some of each kind, and tests take turns.
type keyspaceKind struct {
	prefix        string
	shards, count int
}

var (
	sharded   = keyspaceKind{"sharded", 2, 4}
	unsharded = keyspaceKind{"solo", 1, 4}
)

func (k keyspaceKind) name(i int) string { return fmt.Sprint(k.prefix, i) }

// Shards are those of a sharded keyspace.
var Shards = []string{"-80", "80-"}

// Sharded is Database for an empty keyspace of two shards. Take it before any unsharded one, and
// only one in a test, or tests may wait for each other.
func Sharded(t testing.TB) *DB {
	t.Helper()
	return Shared(t, Vitess).Sharded(t)
}

// Sharded leases a keyspace of two shards on this cluster.
func (s *Server) Sharded(t testing.TB) *DB {
	t.Helper()
	return s.lease(t, sharded)
}

// GRPC returns the host:port of a cluster's gRPC server.
func (s *Server) GRPC() string {
	port, _ := strconv.Atoi(s.login().Port())
	return net.JoinHostPort(s.login().Hostname(), strconv.Itoa(port-vtgateOffset+grpcOffset))
}

// lease waits for a keyspace that no test of any process has, and empties it.
func (s *Server) lease(t testing.TB, kind keyspaceKind) *DB {
	t.Helper()
	folder, err := cache()
	must(t, err)
	for i := 0; ; i = (i + 1) % kind.count {
		name := kind.name(i)
		lock, err := os.Create(filepath.Join(folder, fmt.Sprintf("keyspace-%s-%s.lock", s.login().Port(), name)))
		must(t, err)
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			must(t, lock.Close())
			if !errors.Is(err, syscall.EWOULDBLOCK) {
				t.Fatal(err)
			}
			time.Sleep(25 * time.Millisecond)
			continue
		}
		t.Cleanup(func() { must(t, lock.Close()) })
		db := &DB{Engine: Vitess, Name: name, URL: s.URL + "/" + name + "?grpc=" + s.GRPC(), Server: s}
		db.empty(t, kind)
		return db
	}
}

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (db *DB) empty(t testing.TB, kind keyspaceKind) {
	t.Helper()
	places := []*DB{db.AnyShard()}
	if kind == sharded {
		places = []*DB{db.Shard(Shards[0]), db.Shard(Shards[1])}
	}
	for _, place := range places {
		doomed := map[string][]string{}
		for _, line := range lines(place.SQL(t, "SHOW FULL TABLES")) {
			name, kind, _ := strings.Cut(line, "\t")
			kind = strings.TrimPrefix(kind, "BASE ")
			doomed[kind] = append(doomed[kind], backticked(name))
		}
		for kind, names := range doomed {
			place.SQL(t, "DROP "+kind+" "+strings.Join(names, ", "))
		}
	}
	var script string
	for _, name := range db.routed(t) {
		script += "ALTER VSCHEMA DROP TABLE " + backticked(name) + ";"
	}
	// The list also has the tables that the vtgate has merely seen, and it cannot drop those.
	_, _ = db.alterVSchema(script, "--force")
}

// alterVSchema runs a script that changes the VSchema. A vtgate writes back its own copy of every
// other keyspace's too, so tests take turns, and leave it a moment to hear of the last change.
func (db *DB) alterVSchema(script string, args ...string) (rows string, err error) {
	err = withCache("vschema-"+db.Server.login().Port(), func(string) (err error) {
		rows, err = run(db.Client(args...), script)
		time.Sleep(50 * time.Millisecond)
		return err
	})
	return rows, err
}

// routed lists the tables in the keyspace's VSchema.
func (db *DB) routed(t testing.TB) []string {
	t.Helper()
	return slices.DeleteFunc(lines(db.SQL(t, "SHOW VSCHEMA TABLES")), func(name string) bool { return name == "dual" })
}

// Shard returns one shard of a keyspace, to which vtgate passes statements without routing them.
func (db *DB) Shard(name string) *DB {
	return &DB{Engine: Vitess, Name: db.Name + ":" + name, Server: db.Server}
}

// AnyShard returns the first of a keyspace's shards.
func (db *DB) AnyShard() *DB {
	if strings.HasPrefix(db.Name, sharded.prefix) {
		return db.Shard(Shards[0])
	}
	return db.Shard("0")
}

// ShardBy is the statement that spreads a table's rows by the hash of a column.
func ShardBy(table, column string) string { return addVindex(table, column, "xxhash") }

// ShardByParity is ShardBy for an integer column, whose even values go to the first shard and odd ones to the second.
func ShardByParity(table, column string) string { return addVindex(table, column, "reverse_bits") }

func addVindex(table, column, kind string) string {
	return fmt.Sprintf("ALTER VSCHEMA ON %s ADD VINDEX %[3]s(%[2]s) USING %[3]s", backticked(table), backticked(column), kind)
}

// FillByParity fills a table that is sharded so with rows computed from i, which runs from 1 to n.
// The rows are made on the shards, and never pass the vtgate.
func (db *DB) FillByParity(t testing.TB, table, values string, n int) {
	t.Helper()
	for parity, shard := range Shards {
		// The DBA workload has no time limit.
		db.Shard(shard).SQL(t, fmt.Sprintf("SET workload = 'dba'; INSERT INTO %[1]s SELECT %s FROM %s WHERE i %% 2 = %d; ANALYZE TABLE %[1]s",
			table, values, Vitess.Series(n), parity))
	}
}
