package binlog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/mysql"
	"github.com/penstock-db/penstock/tests/servers"
)

const twoTables = "CREATE TABLE a (id INT PRIMARY KEY, n INT DEFAULT 7, KEY by_n (n)); CREATE TABLE b (id INT PRIMARY KEY); CREATE TABLE other (id INT) ENGINE = MyISAM;"

func each(t *testing.T, schema string, test func(t *testing.T, r *logtest.Rig)) {
	t.Parallel()
	for _, engine := range []servers.Engine{servers.MySQL, servers.MariaDB} {
		t.Run(string(engine), func(t *testing.T) { test(t, logtest.Start(t, mysql.Engine, servers.Database(t, engine), schema)) })
	}
}

func TestRows(t *testing.T) {
	each(t, twoTables, func(t *testing.T, r *logtest.Rig) {
		r.Want("INSERT INTO a VALUES (1, NULL); INSERT INTO other VALUES (1); UPDATE a SET id = 2, n = 5; BEGIN; DELETE FROM a; ROLLBACK",
			"insert a 1,NULL", "update a 1,NULL 2,5")
		r.Want("SET foreign_key_checks = 0; DELETE FROM a", "delete a 2,5 unchecked")
		r.Want("SET binlog_row_image = MINIMAL; INSERT INTO a (id) VALUES (3); UPDATE a SET n = 8", "insert a 3,?", "update a 3,? 3,8")
		moved := []string{"update a 3,? 4,?"}
		if r.DB.Engine == servers.MariaDB {
			moved = append(moved, "touch a 4,?")
		}
		r.Want("SET binlog_row_image = MINIMAL; UPDATE a SET id = 4; DELETE FROM a", append(moved, "delete a 4,?")...)
		r.DB.SQL(t, "INSERT INTO a VALUES (5, 5); ALTER TABLE b ADD x INT; INSERT INTO b VALUES (5, 5)")
		r.Plan()
		r.Tables[1].Since = r.Mark()
		r.Want("INSERT INTO b VALUES (6, 6)", "insert a 5,5", "insert b 6,6")
	})
}

func TestMariaDBsReplaceLeavesDefaultsOut(t *testing.T) {
	t.Parallel()
	r := logtest.Start(t, mysql.Engine, servers.Database(t, servers.MariaDB), `
		CREATE TABLE a (id INT, part INT DEFAULT 0, u INT UNIQUE, note TEXT, PRIMARY KEY (id, part));
		CREATE TABLE b (id CHAR(36) DEFAULT UUID() PRIMARY KEY, u INT UNIQUE);
		INSERT INTO a VALUES (1, 3, 5, 'old'); INSERT INTO b VALUES ('x', 1)`)
	r.Want("SET binlog_row_image = NOBLOB; REPLACE INTO a (id, part, u) VALUES (2, 3, 5)", "update a 1,3,5,? 2,3,5,?", "touch a 2,3,5,?")
	const minimal = "SET binlog_row_image = MINIMAL;"
	r.Want(minimal+"UPDATE a SET u = 7; UPDATE b SET u = 2", "update a 2,3,?,? 2,3,7,?", "touch a 2,3,7,?", "update b x,? x,2")
	r.Want(minimal+"REPLACE INTO a (id, u) VALUES (1, 7)", "stale a")
	if got := r.DB.SQL(t, "SELECT part FROM a"); got != "0" {
		t.Errorf("the REPLACE has left the key's part at %s", got)
	}
}

func TestStatements(t *testing.T) {
	each(t, twoTables+"CREATE TABLE `é` (id INT PRIMARY KEY)", func(t *testing.T, r *logtest.Rig) {
		r.Want("PREPARE s FROM '-- note\\n# more\\n/* trace */ truncate `a`'; EXECUTE s; /*!40000 TRUNCATE */ /*!99999 a */ b", "truncate a", "truncate b")
		r.Want(`SET sql_mode = 'ANSI_QUOTES'; TRUNCATE "b"`, "truncate b")
		r.Want("SET NAMES latin1; TRUNCATE `\xe9`", "truncate é")
		r.Want("DROP INDEX by_n ON a; CREATE TABLE other2 (id INT); ANALYZE TABLE a; OPTIMIZE TABLE b; INSERT INTO b VALUES (1)", "schema", "schema", "insert b 1")
		r.Want("CREATE TABLE other3 (id INT) ENGINE = InnoDB; CREATE VIEW v AS SELECT * FROM a; INSERT INTO other3 VALUES (1)", "schema", "schema")
		r.Want("SET binlog_format = STATEMENT; DELETE FROM v", "stale a", "stale b", "stale é")
		r.Want("CREATE TEMPORARY TABLE b (id INT); TRUNCATE b")
		elsewhere := r.DB.Server.Database(t)
		elsewhere.SQL(t, "CREATE TABLE a (id INT); INSERT INTO a VALUES (1); TRUNCATE a; DROP TABLE a; TRUNCATE "+r.DB.Name+".b")
		r.Want("", "truncate b")
		r.Want("ALTER TABLE a ADD x INT FIRST; INSERT INTO a VALUES (1, 2, 3); INSERT INTO b VALUES (2)", "stale a", "insert b 2")
	})
}

func TestChangeOfColumnsPastTheLog(t *testing.T) {
	for _, change := range []string{"ADD x INT", "MODIFY n BIGINT", "MODIFY s VARCHAR(7)", "MODIFY d DECIMAL(6,1)", "MODIFY at DATETIME(3)", "MODIFY n INT NOT NULL DEFAULT 0"} {
		t.Run(change, func(t *testing.T) {
			each(t, "CREATE TABLE a (id INT PRIMARY KEY, n INT, s VARCHAR(5), d DECIMAL(6,2), at DATETIME)", func(_ *testing.T, r *logtest.Rig) {
				r.Want("SET sql_log_bin = 0; ALTER TABLE a "+change+"; SET sql_log_bin = 1; INSERT INTO a (id) VALUES (1), (2)", "stale a")
			})
		})
	}
}

func TestCompressedTransactionAndPartialJSON(t *testing.T) {
	t.Parallel()
	r := logtest.Start(t, mysql.Engine, servers.Database(t, servers.MySQL), "CREATE TABLE a (id INT PRIMARY KEY, doc JSON, KEY ((id + 1)))")
	r.Want(`SET binlog_transaction_compression = ON; BEGIN; INSERT INTO a VALUES (1, JSON_ARRAY(1, REPEAT('x', 993))), (2, '{}'); DELETE FROM a WHERE id = 2; COMMIT`,
		"insert a 1,#1000", "insert a 2,{}", "delete a 2,{}")
	r.Want(`SET binlog_row_value_options = PARTIAL_JSON; UPDATE a SET id = 3, doc = JSON_SET(doc, '$[0]', 2)`, "update a 1,? 3,?", "touch a 3,?")
}

func TestValueThatOnlyTheCopyCanJudge(t *testing.T) {
	each(t, "CREATE TABLE a (id INT PRIMARY KEY, e ENUM('x', 'y?'))", func(_ *testing.T, r *logtest.Rig) {
		r.Want("INSERT INTO a VALUES (1, 2); UPDATE a SET e = 'x'", "touch a 1,?", "update a 1,? 1,x")
	})
}

func TestIdleStreamKeepsTime(t *testing.T) {
	each(t, twoTables, func(t *testing.T, r *logtest.Rig) {
		later := time.Now().Add(time.Second)
		_, err := r.Until(func(commit drivers.Event, _ []drivers.Event) bool {
			if commit.Time.After(time.Now()) {
				t.Errorf("the time %s lies ahead", commit.Time)
			}
			return commit.Time.After(later)
		})
		logtest.Must(t, err)
	})
}

func TestRemedyIsEnoughToFollow(t *testing.T) {
	each(t, twoTables, func(t *testing.T, r *logtest.Rig) {
		db := r.DB
		db.SQL(t, fmt.Sprintf("CREATE USER %[1]s@'127.0.0.1'; GRANT SELECT ON %[1]s.* TO %[1]s@'127.0.0.1'", db.Name))
		defer db.SQL(t, "DROP USER "+db.Name+"@'127.0.0.1'")
		address := strings.Replace(db.URL, "root@", db.Name+"@", 1)
		refusals, _, err := logtest.Open(t, mysql.Engine, db, address).Log.Check(t.Context(), r.Planned())
		if err != nil || len(refusals) != 1 {
			t.Fatal(refusals, err)
		}
		db.SQL(t, strings.TrimPrefix(refusals[0].Remedy, "Run: "))
		limited := logtest.Open(t, mysql.Engine, db, address)
		if refusals, _, err = limited.Log.Check(t.Context(), r.Planned()); err != nil || len(refusals) != 0 {
			t.Fatal(refusals, err)
		}
		limited.From = limited.Mark()
		limited.Want("INSERT INTO b VALUES (1)", "insert b 1")
		_, err = limited.Log.Backlog(t.Context(), r.Owner, r.From)
		logtest.Must(t, err)
	})
}
