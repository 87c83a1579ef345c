package binlog_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/mysql"
	"github.com/penstock-db/penstock/tests/servers"
)

// These need a server to themselves: a prepared transaction holds up every Mark.
func TestOnItsOwnServer(t *testing.T) {
	t.Parallel()
	for _, kind := range []struct {
		name   string
		engine servers.Engine
		args   []string
	}{
		{"mysql-gtid", servers.MySQL, nil},
		{"mysql-default", servers.MySQL, []string{"--gtid-mode=OFF", "--enforce-gtid-consistency=OFF"}},
		{"mariadb-compressed", servers.MariaDB, []string{"--log-bin-compress=ON", "--log-bin-compress-min-len=10", "--binlog-row-metadata=FULL"}},
	} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			server := servers.Private(t, kind.engine, kind.args...)
			for _, test := range []struct {
				name string
				run  func(*testing.T, *logtest.Rig)
			}{{"savepoints", savepoints}, {"xa", xa}, {"visibility", visibility}, {"settings", settings}, {"restart", restart}, {"purge", purge}} {
				t.Run(test.name, func(t *testing.T) { test.run(t, logtest.Start(t, mysql.Engine, server.Database(t), twoTables)) })
			}
		})
	}
}

// A write to a table that cannot roll back keeps the undone rows in the log. With GTIDs, MySQL forbids that write.
func savepoints(t *testing.T, r *logtest.Rig) {
	stubborn := "INSERT INTO other VALUES (1);"
	if r.DB.SQL(t, "SHOW VARIABLES LIKE 'gtid_mode'") == "gtid_mode\tON" {
		stubborn = ""
	}
	r.Want(`BEGIN; INSERT INTO b VALUES (1); SAVEPOINT s; INSERT INTO b VALUES (2); SAVEPOINT t; INSERT INTO b VALUES (3);`+
		stubborn+"ROLLBACK TO T; INSERT INTO b VALUES (4); COMMIT", "insert b 1", "insert b 2", "insert b 4")

	r.DB.SQL(t, "CREATE TABLE c (id INT PRIMARY KEY, body LONGTEXT)")
	r.Plan()
	r.From = r.Mark()
	beyondMemory := "REPEAT(CONCAT(MD5(1), 'x'), 150000)"
	r.Want("BEGIN; INSERT INTO c VALUES (1, ''); SAVEPOINT s; INSERT INTO c VALUES (2, "+beyondMemory+"); SAVEPOINT t; INSERT INTO c VALUES (3, "+beyondMemory+");"+
		stubborn+"ROLLBACK TO t; INSERT INTO c VALUES (4, 'z'); COMMIT", "insert c 1,", "insert c 2,#4950000", "insert c 4,z")
}

func prepare(name string, id int) string {
	return fmt.Sprintf("XA START '%[1]s'; INSERT INTO b VALUES (%[2]d); XA END '%[1]s'; XA PREPARE '%[1]s';", name, id)
}

func xa(t *testing.T, r *logtest.Rig) {
	r.Want(prepare("no", 1)+"XA ROLLBACK 'no'; XA START 'one'; INSERT INTO b VALUES (2); XA END 'one'; XA COMMIT 'one' ONE PHASE", "insert b 2")

	r.DB.SQL(t, prepare("kept", 3))
	r.DB.SQL(t, "INSERT INTO a VALUES (1, 1); FLUSH BINARY LOGS; INSERT INTO a VALUES (2, 2)")
	logtest.Blocks(t, "Mark", func(ctx context.Context) error {
		_, err := r.Log.Mark(ctx, r.Owner)
		return err
	})
	events, err := r.Until(func(_ drivers.Event, events []drivers.Event) bool { return len(events) >= 2 })
	logtest.Must(t, err)
	if got := r.Lines(events); !slices.Equal(got, []string{"insert a 1,1", "insert a 2,2"}) {
		t.Errorf("before the commit: %q", got)
	}
	// A new stream finds the prepared rows again, and repeats nothing else.
	r.Want("XA COMMIT 'kept'", "insert b 3")

	if r.DB.Engine == servers.MySQL {
		r.DB.SQL(t, "CREATE USER blind; GRANT SELECT, PROCESS, REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO blind;"+prepare("unseen", 4))
		blind := logtest.Open(t, mysql.Engine, r.DB, strings.Replace(r.DB.URL, "root@", "blind@", 1))
		blind.From = blind.Mark()
		r.DB.SQL(t, "XA COMMIT 'unseen'")
		blind.WantRefusal("XA_RECOVER_ADMIN")
	}
}

// A commit that waits for a semi-synchronous replica is in the log, and not yet visible.
func visibility(t *testing.T, r *logtest.Rig) {
	on, off := "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, rpl_semi_sync_master_timeout = 2000, rpl_semi_sync_master_enabled = ON",
		"SET GLOBAL rpl_semi_sync_master_enabled = OFF"
	if r.DB.Engine == servers.MySQL {
		on, off = "SET GLOBAL binlog_group_commit_sync_delay = 1000000, sync_binlog = 1", "SET GLOBAL binlog_group_commit_sync_delay = 0, sync_binlog = 0"
	}
	r.DB.SQL(t, on)
	defer r.DB.SQL(t, off)
	writer := logtest.Connect(t, r.DB)
	done := make(chan error, 1)
	go func() { done <- writer.Try("INSERT INTO b VALUES (1)") }()
	logtest.Eventually(t, "the commit to begin", func() bool {
		return len(done) > 0 || r.DB.SQL(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'INSERT%' AND state RLIKE 'commit|semi-sync'") == "1"
	})
	r.From = r.Mark()
	copied := r.DB.SQL(t, "SELECT COUNT(*) FROM b")
	logtest.Must(t, <-done)
	streamed, err := r.Drain()
	logtest.Must(t, err)
	if copied == "0" && len(streamed) == 0 {
		t.Error("the row is neither visible at the position nor in the log after it")
	}
}

func settings(t *testing.T, r *logtest.Rig) {
	if refusals, _, err := r.Log.Check(t.Context(), r.Planned()); err != nil || len(refusals) > 0 {
		t.Fatal(refusals, err)
	}
	r.DB.SQL(t, "SET GLOBAL binlog_format = MIXED")
	defer r.DB.SQL(t, "SET GLOBAL binlog_format = ROW")
	if refusals, _, err := r.Log.Check(t.Context(), r.Planned()); err != nil || len(refusals) != 1 || !strings.Contains(refusals[0].Remedy, "binlog_format = ROW") {
		t.Error(refusals, err)
	}
	r.WantRefusal("binlog_format")

	elsewhere := logtest.Start(t, mysql.Engine, servers.Database(t, r.DB.Engine), twoTables)
	r.From = elsewhere.From
	r.WantRefusal("another server")
}

func restart(t *testing.T, r *logtest.Rig) {
	r.DB.SQL(t, "INSERT INTO b VALUES (1)")
	r.DB.Server.Crash(t)
	r.DB.Server.Start(t)
	r.Want("INSERT INTO b VALUES (2); ALTER TABLE b COMMENT 'a statement long enough to be compressed'", "insert b 1", "insert b 2", "schema")
}

func purge(t *testing.T, r *logtest.Rig) {
	backlog := func() drivers.Backlog {
		backlog, err := r.Log.Backlog(t.Context(), r.Owner, r.From)
		logtest.Must(t, err)
		return backlog
	}
	if idle := backlog(); idle.Warning != "" {
		t.Errorf("%+v", idle)
	}
	r.DB.SQL(t, "INSERT INTO b VALUES (1); FLUSH BINARY LOGS; SET GLOBAL binlog_expire_logs_seconds = 1")
	logtest.Eventually(t, "a warning", func() bool { return strings.Contains(backlog().Warning, "binlog_expire_logs_seconds") })
	if backlog().Bytes == 0 {
		t.Error("no bytes behind")
	}
	logtest.Eventually(t, "the purge", func() bool {
		r.DB.SQL(t, "FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		return strings.Contains(backlog().Warning, "purged")
	})
	r.WantRefusal("purged")
}
