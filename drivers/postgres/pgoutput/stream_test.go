package pgoutput_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/postgres"
	"github.com/penstock-db/penstock/tests/servers"
)

const twoTables = "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY);"

func start(t *testing.T, schema string) *logtest.Rig {
	t.Parallel()
	return logtest.Start(t, postgres.Engine, servers.Database(t, servers.Postgres), schema)
}

func TestRows(t *testing.T) {
	r := start(t, twoTables)
	r.Want("INSERT INTO a VALUES (1, NULL); INSERT INTO other VALUES (1); UPDATE a SET n = 5; UPDATE a SET id = 2; BEGIN; DELETE FROM a; ROLLBACK; DELETE FROM a",
		"insert a 1,NULL", "update a 1,? 1,5", "update a 1,? 2,5", "delete a 2,?")
	r.Want("SET synchronous_commit = off; TRUNCATE b, other, a", "truncate b", "truncate a")
	r.Want("ALTER TABLE a REPLICA IDENTITY FULL; INSERT INTO a VALUES (1, NULL); UPDATE a SET n = 1", "insert a 1,NULL", "update a 1,NULL 1,1")
}

func TestValuesAreThoseOfTheCopy(t *testing.T) {
	schema, inserts := logtest.ValueTables(map[string][]string{
		"bool": {"true", "false"}, "bytea": {`''`, `'\x00ff'`}, "text": {"''", `E'a\tb\\é'`}, "char(3)": {"'a'"},
		"float4": {"0.1", "'NaN'"}, "float8": {"0.1::float8 + 0.2::float8", "'-Infinity'"}, "numeric(9,2)": {"1.5"}, "money": {"1234.5"},
		"timestamptz": {"'2024-01-02 03:04:05.6+05:30'", "'infinity'", "'0044-03-15 BC'"}, "date": {"'2024-01-02'"},
		"interval": {"'1 year -2 days 3:04'"}, "timestamptz[]": {"'{2024-01-02}'"}, "jsonb": {`'{"a": 1.0}'`}, "bit(3)": {"B'101'"},
		"mood": {"'ok'"}, "positive": {"1"}, "inet": {"'10.0.0.1'"},
	})
	r := start(t, `CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		SELECT format('ALTER DATABASE %I SET %s', current_database(), s) FROM unnest(ARRAY[
			'datestyle = German', 'timezone = Japan', 'extra_float_digits = -3', 'bytea_output = escape', 'intervalstyle = iso_8601']) s \gexec
		`+schema)
	r.WantAsCopied(inserts)
}

func TestValuesThatAreNotSent(t *testing.T) {
	r := start(t, `CREATE TABLE big (id int PRIMARY KEY, n int, body text); ALTER TABLE big ALTER body SET STORAGE EXTERNAL;
		CREATE TABLE made (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED);
		CREATE TABLE wide (id text PRIMARY KEY, n int); ALTER TABLE wide ALTER id SET STORAGE EXTERNAL`)
	r.Want("INSERT INTO big VALUES (1, 0, repeat('x', 9000)); UPDATE big SET n = 1; UPDATE big SET id = 2",
		"insert big 1,0,#9000", "update big 1,?,? 1,1,?", "update big 1,?,? 2,1,?")
	r.Want("INSERT INTO wide VALUES (repeat('k', 2500), 0); UPDATE wide SET n = 1", "insert wide #2500,0", "update wide #2500,? #2500,1")
	r.Want("INSERT INTO made VALUES (1); UPDATE made SET id = 2", "touch made 1,?", "delete made 1,?", "touch made 2,?")
	r.Tables[1].Table.Columns[1].Computed = true
	r.Want("INSERT INTO made VALUES (3)", "insert made 3,NULL")
}

func TestPartitions(t *testing.T) {
	r := start(t, `CREATE TABLE p (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
		CREATE TABLE high (s text, id int NOT NULL); ALTER TABLE p ATTACH PARTITION high FOR VALUES FROM (10) TO (20)`)
	r.Want("INSERT INTO p VALUES (1, 'x'); UPDATE p SET id = 11", "insert p 1,x", "delete p 1,?", "insert p 11,x")
	r.Want("TRUNCATE p", "truncate p")
	r.Want("TRUNCATE low", "stale p")
}

func TestTablesThatChange(t *testing.T) {
	r := start(t, twoTables)
	replan := func() {
		r.Plan()
		logtest.Must(t, r.Log.Retain(t.Context(), r.Owner, r.Planned(), false))
		r.Tables[0].Since = r.Mark()
	}
	r.Want("INSERT INTO a VALUES (1, 1); ALTER TABLE a DROP n, ADD n int; INSERT INTO a VALUES (2, 2)", "insert a 1,1", "schema", "insert a 2,2")
	r.Want("ALTER TABLE a ALTER n TYPE bigint; INSERT INTO a VALUES (3, 3), (4, 4)", "stale a")

	r.DB.SQL(t, "INSERT INTO a VALUES (5, 5); DROP TABLE a; CREATE TABLE a (id text PRIMARY KEY); INSERT INTO b VALUES (1)")
	from := r.From
	r.Want("", "stale a", "insert b 1")
	r.From = from
	replan()
	r.Want("INSERT INTO a VALUES ('x')", "insert b 1", "insert a x")

	// A transaction that wrote before its table was published must end before the table is read.
	r.DB.SQL(t, "CREATE TABLE aa (id int PRIMARY KEY)")
	app := logtest.Connect(t, r.DB)
	app.Run("BEGIN", "INSERT INTO aa VALUES (1)")
	r.Plan()
	for range 2 {
		logtest.Blocks(t, "Retain", func(ctx context.Context) error { return r.Log.Retain(ctx, r.Owner, r.Planned(), false) })
	}
	app.Run("COMMIT")
	replan()
	r.Want("INSERT INTO aa VALUES (2)", "insert aa 2")
}

func TestMarkDoesNotWaitForAnIdleTransaction(t *testing.T) {
	r := start(t, twoTables)
	app := logtest.Connect(t, r.DB)
	app.Run("BEGIN", "INSERT INTO b VALUES (1)")
	r.From = r.Mark()
	app.Run("COMMIT")
	r.Want("", "insert b 1")
}

func TestOnlyTheSavedPositionIsConfirmed(t *testing.T) {
	r := start(t, twoTables)
	confirmed := func() string {
		return r.DB.SQL(t, "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()")
	}
	var saved atomic.Value
	saved.Store(r.From)
	next := r.Mark()
	request := drivers.StreamRequest{Owner: r.Owner, From: r.From, Tables: r.Tables, Saved: func() drivers.Position { return saved.Load().(drivers.Position) }}
	r.DB.SQL(t, "INSERT INTO b VALUES (1)")
	enough := errors.New("enough")
	err := r.Log.Stream(t.Context(), request, func(event drivers.Event) error {
		if event.Op != drivers.Insert {
			return nil
		}
		for _, position := range []drivers.Position{r.From, next} {
			saved.Store(position)
			logtest.Eventually(t, "a report while send blocks", func() bool { return strings.HasPrefix(string(position), confirmed()+"|") })
		}
		// A second stream of the same owner takes the slot from this one.
		r.From = next
		r.Want("", "insert b 1")
		return enough
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	r.From = request.From
	r.WantRefusal("ahead of the ledger")
}

func TestIdleStreamKeepsTime(t *testing.T) {
	r := start(t, twoTables)
	later := time.Now().Add(time.Second)
	_, err := r.Until(func(commit drivers.Event, _ []drivers.Event) bool { return commit.Time.After(later) })
	logtest.Must(t, err)
}

func TestWhatWasRemovedIsRefused(t *testing.T) {
	r := start(t, twoTables)
	r.DB.SQL(t, "DROP PUBLICATION penstock_"+r.Owner+"; INSERT INTO b VALUES (1)")
	r.WantRefusal("publication")
	for range 2 {
		logtest.Must(t, r.Log.Release(t.Context(), r.Owner))
	}
	r.WantRefusal("no longer exists")
	if err := r.Log.Retain(t.Context(), r.Owner, r.Planned(), false); drivers.AsRefusal(err) == nil {
		t.Errorf("Retain made a new slot: %v", err)
	}
}

func TestTableWithoutIdentityIsNeverPublished(t *testing.T) {
	r := start(t, twoTables)
	r.DB.SQL(t, "CREATE TABLE c (id int PRIMARY KEY)")
	r.Plan()
	r.DB.SQL(t, "ALTER TABLE c REPLICA IDENTITY NOTHING")
	if err := r.Log.Retain(t.Context(), r.Owner, r.Planned(), false); drivers.AsRefusal(err) == nil {
		t.Error(err)
	}
	r.DB.SQL(t, "DELETE FROM c")
}

func TestRemediesAreEnoughToFollow(t *testing.T) {
	t.Parallel()
	db := servers.Database(t, servers.Postgres)
	db.SQL(t, fmt.Sprintf("CREATE ROLE %[1]s LOGIN; CREATE ROLE %[1]s_app; CREATE TABLE b (id int PRIMARY KEY); ALTER TABLE b OWNER TO %[1]s_app", db.Name))
	defer db.SQL(t, fmt.Sprintf("DROP OWNED BY %[1]s, %[1]s_app; DROP ROLE %[1]s, %[1]s_app", db.Name))
	r := logtest.Open(t, postgres.Engine, db, strings.Replace(db.URL, "postgres@", db.Name+"@", 1))
	refusals, _, err := r.Log.Check(t.Context(), r.Planned())
	if err != nil || len(refusals) != 3 {
		t.Fatal(refusals, err)
	}
	for _, refusal := range refusals {
		statement, _, _ := strings.Cut(strings.TrimPrefix(refusal.Remedy, "Run: "), " (")
		db.SQL(t, statement)
	}
	logtest.Must(t, r.Log.Retain(t.Context(), r.Owner, r.Planned(), true))
	r.From = r.Mark()
	r.Want("INSERT INTO b VALUES (1)", "insert b 1")
	fence, scope := r.Fence(true)
	logtest.Must(t, fence.Raise(t.Context(), scope, logtest.Current))
	logtest.Must(t, fence.Lift(t.Context(), scope, logtest.Current))
	logtest.Must(t, r.Log.Release(t.Context(), r.Owner))
}

func TestOnItsOwnServer(t *testing.T) {
	t.Parallel()
	server := servers.Private(t, servers.Postgres, "--synchronous_standby_names=absent", "--synchronous_commit=local",
		"--max_slot_wal_keep_size=16MB", "--wal_keep_size=0")
	r := logtest.Start(t, postgres.Engine, server.Database(t), twoTables)

	// A commit that waits for a standby is in the log, and not yet visible.
	app := logtest.Connect(t, r.DB)
	app.Run("SET synchronous_commit = on")
	done := make(chan error)
	go func() { done <- app.Try("INSERT INTO b VALUES (1)") }()
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	logtest.Eventually(t, "the commit", func() bool { return r.DB.SQL(t, "SELECT count(*)"+waiting) == "1" })
	logtest.Blocks(t, "Mark", func(ctx context.Context) error {
		_, err := r.Log.Mark(ctx, r.Owner)
		return err
	})
	r.DB.SQL(t, "SELECT pg_cancel_backend(pid)"+waiting)
	logtest.Must(t, <-done)
	r.Want("", "insert b 1")

	const fill = "INSERT INTO other SELECT count(*) FROM other; SELECT pg_switch_wal();"
	r.DB.SQL(t, fill)
	if backlog, err := r.Log.Backlog(t.Context(), r.Owner, r.From); err != nil || backlog.Bytes == 0 || backlog.Held < backlog.Bytes {
		t.Errorf("%+v, %v", backlog, err)
	}
	r.DB.SQL(t, fill)
	if backlog, err := r.Log.Backlog(t.Context(), r.Owner, r.From); !strings.Contains(backlog.Warning, "max_slot_wal_keep_size") {
		t.Errorf("%+v, %v", backlog, err)
	}
	r.DB.SQL(t, fill+fill+"CHECKPOINT")
	r.WantRefusal("given up")
}
