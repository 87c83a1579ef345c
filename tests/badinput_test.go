package tests

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestBadUsage(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, mysql), servers.Database(t, postgres)
	fillItems(t, source, 1)
	m := harness.New(t, source.URL, target.URL)
	m.Migrate("--chunk-size", "5").Want(64, "--chunk-size")
	m.Migrate("--verify", "most").Want(64, "most", "full")
	m.Migrate("--follow", "--consistent").Want(64, "follow", "consistent")
	m.Run("migrate", "--source", source.URL).Want(64, "target")

	file := filepath.Join(t.TempDir(), "spec.yaml")
	must(t, os.WriteFile(file, []byte("chunk_row: 5000\n"), 0o600))
	m.Migrate(file).Want(64, "chunk_row")
	wantEmpty(t, target)
}

func TestEndThatCannotBeOpened(t *testing.T) {
	t.Parallel()
	const right, wrong = "right-s3cret", "wrong-s3cret"
	for _, engine := range []servers.Engine{mysql, postgres} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db, other := servers.Database(t, engine), servers.Database(t, engine)
			fillItems(t, other, 1)
			user := account(t, db, right)
			login := func(password, address, database string) string {
				u, err := url.Parse(db.URL)
				must(t, err)
				u.User, u.Host, u.Path = url.UserPassword(user, password), address, database
				return u.String()
			}
			closed := fmt.Sprint("127.0.0.1:", servers.FreePort())
			for address, cause := range map[string]string{
				login(right, closed, db.Name):                 closed,
				login(wrong, db.Server.Address(), db.Name):    "password",
				login(right, db.Server.Address(), "misspelt"): "misspelt",
			} {
				for _, result := range []harness.Result{
					harness.New(t, address, other.URL).Plan().Want(1, "source", cause),
					harness.New(t, other.URL, address).Migrate().Want(1, "target", cause),
				} {
					if strings.Contains(result.Output(), "s3cret") {
						t.Errorf("a password was printed: %s", result)
					}
				}
			}
			wantEmpty(t, db)
		})
	}
}

// account creates a user who needs a password, and may do anything in the database.
func account(t *testing.T, db *servers.DB, password string) string {
	user := servers.PasswordPrefix + db.Name
	if db.Engine == postgres {
		db.SQL(t, fmt.Sprintf("CREATE USER %s SUPERUSER PASSWORD '%s'", user, password))
		t.Cleanup(func() { db.SQL(t, fmt.Sprintf("DROP OWNED BY %[1]s CASCADE; DROP USER %[1]s", user)) })
		return user
	}
	db.SQL(t, fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%s'; GRANT ALL ON %s.* TO %[1]s", user, password, db.Name))
	t.Cleanup(func() { db.SQL(t, "DROP USER "+user) })
	return user
}

func TestPasswordsFromTheEnvironmentAreNotKept(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, mysql), servers.Database(t, postgres)
	fillItems(t, source, 10)
	const password = "p@ss/s3cret"
	m := harness.New(t,
		fmt.Sprintf("%s@tcp(%s)/%s", account(t, source, password), source.Server.Address(), source.Name),
		fmt.Sprintf("postgresql://%s@%s/%s", account(t, target, password), target.Server.Address(), target.Name))
	m.Env = []string{"MYSQL_PWD=" + password, "PGPASSWORD=" + password}
	kept := m.Migrate().Want(0).Output()
	harness.Equal(t, source, target)

	must(t, filepath.WalkDir(m.Home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			kept += string(content)
		}
		return err
	}))
	if strings.Contains(kept, "s3cret") {
		t.Error("the password is in the output or in the state folder")
	}
}

func TestSourceThatIsTheTarget(t *testing.T) {
	t.Parallel()
	for _, engine := range servers.Engines {
		db := servers.Database(t, engine)
		fillItems(t, db, 3)
		// The proxy gives the one database a second address.
		harness.New(t, db.URL, harness.NewProxy(t, db).URL).Migrate().Want(1, "source", "target", "same")
		wantRows(t, db, "SELECT COUNT(*) FROM item", "3")
	}
}

func TestAllRefusalsComeAtOnce(t *testing.T) {
	t.Parallel()
	harness.Each(t, bothWays, func(t *testing.T, source, target *servers.DB) {
		fillItems(t, source, 3)
		source.SQL(t, "CREATE TABLE taken (id INT PRIMARY KEY)")
		target.SQL(t, "CREATE TABLE taken (id INT PRIMARY KEY); INSERT INTO taken VALUES (41)")
		m := harness.New(t, source.URL, target.URL,
			"--exclude-table", "archive_*", "--type-override", "item.colour=text", "--type-override", "item.label=nosuchtype")
		causes := []string{"archive_*", "item.colour", "nosuchtype", "taken"}
		m.Plan().Want(1, causes...)
		m.Migrate().Want(1, causes...)
		if _, err := target.Try("SELECT 1 FROM item"); err == nil {
			t.Error("a refused migration created a table")
		}

		m.Flags = []string{"--include-table", "itme"}
		m.Plan().Want(1, "itme")
		m.Flags = []string{"--exclude-table", "taken"}
		m.Migrate().Want(0)
		harness.Equal(t, source, target, "item")
		wantRows(t, target, "SELECT id FROM taken", "41")
	})
}

func TestSchemaThatMySQLCannotHold(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, postgres), servers.Database(t, mysql)
	source.SQL(t, `CREATE SCHEMA eu; CREATE TABLE eu.invoice (id int PRIMARY KEY); CREATE TABLE invoice (id int PRIMARY KEY);
		CREATE TABLE star (id int PRIMARY KEY, mass numeric(200, 100)); INSERT INTO star VALUES (1, 1e80)`)
	m := harness.New(t, source.URL, target.URL)
	m.Migrate().Want(1, "eu.invoice")
	wantEmpty(t, target)
	m.Migrate("--exclude-table", "eu.invoice").Want(1, "star.mass", "--type-override")
}

func TestBadValueParksOnlyItsChunk(t *testing.T) {
	t.Parallel()
	for name, remedy := range map[string]func(*testing.T, *servers.DB, *harness.Migration){
		"correct the row": func(t *testing.T, source *servers.DB, _ *harness.Migration) {
			source.SQL(t, "UPDATE incident SET severity = 1 WHERE id = 2517")
		},
		"override the type": func(_ *testing.T, _ *servers.DB, m *harness.Migration) {
			m.Flags = append(m.Flags, "--type-override", "incident.severity=smallint")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, target := servers.Database(t, mysql), servers.Database(t, postgres)
			source.SQL(t, `CREATE TABLE incident (id INT PRIMARY KEY, severity TINYINT(1));
				INSERT INTO incident SELECT i, IF(i = 2517, 7, i % 2) FROM `+mysql.Series(5000)+"; ANALYZE TABLE incident")
			m := harness.New(t, source.URL, target.URL, "--chunk-rows", "1000")
			m.Migrate().Want(1, "incident.severity", "2517", "--type-override")
			status := m.Status()
			if chunks := status.Chunks; status.Blocked == "" || chunks.Failed != 1 || chunks.Done == 0 || chunks.Done != chunks.Total-1 {
				t.Fatalf("want one parked chunk and the others done: %+v", status)
			}
			remedy(t, source, m)
			m.Migrate().Want(0)
			harness.Equal(t, source, target)
		})
	}
}
