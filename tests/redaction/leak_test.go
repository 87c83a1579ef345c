package redaction

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

// original starts every value that a rule hides. It is long enough to be found at any offset of base64.
const original = "zqxoriginalzqx"

func wantNoOriginal(t *testing.T, where, content string) {
	t.Helper()
	forms := []string{original, hex.EncodeToString([]byte(original)), strings.ToUpper(hex.EncodeToString([]byte(original)))}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(original[offset:offset+12])))
	}
	for _, form := range forms {
		if at := strings.Index(content, form); at >= 0 {
			t.Errorf("%s holds an original: %q", where, content[max(0, at-100):min(len(content), at+100)])
		}
	}
}

// search looks in the target with its ledger, in the state folder with Temporal's histories, and in the output.
func search(t *testing.T, m *harness.Migration, target *servers.DB, output string) {
	t.Helper()
	wantNoOriginal(t, "the output", output+m.Do("status", "--json").Output())
	dump, err := servers.Command(servers.Postgres, "pg_dump", target.URL)
	if err != nil {
		t.Fatal(err)
	}
	content, err := dump.Output()
	if err != nil || !strings.Contains(string(content), "penstock.ledger") {
		t.Fatalf("the target's dump lacks the ledger: %v", err)
	}
	wantNoOriginal(t, "the target", string(content))
	wantNoOriginal(t, "the ledger", target.SQL(t, "SELECT encode(value, 'escape') FROM penstock.ledger"))
	histories := false
	err = filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		wantNoOriginal(t, path, string(content))
		histories = histories || strings.Contains(string(content), "CopyChunk")
		return err
	})
	if err != nil || !histories {
		t.Fatalf("no history was searched: %v", err)
	}
}

func TestNoOriginalSurvivesKillsAndAFailedChunk(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, servers.MySQL), servers.Database(t, servers.Postgres)
	source.SQL(t, fmt.Sprintf(`
		CREATE TABLE patient (id INT PRIMARY KEY, email VARCHAR(80) UNIQUE, notes TEXT, seen TINYINT(1));
		CREATE TABLE login (name VARCHAR(80) PRIMARY KEY, active TINYINT(1));
		INSERT INTO patient SELECT i, CONCAT('%s', i), CONCAT('%[1]s notes'), 1 FROM %s;
		INSERT INTO login SELECT email, 1 FROM patient;
		UPDATE patient SET notes = CONCAT('\0', notes) WHERE id = 250;
		UPDATE login SET active = 7 WHERE name = '%[1]s9';
		ANALYZE TABLE patient, login`, original, servers.MySQL.Series(400)))
	m := harness.New(t, source.URL, target.URL, "--chunk-rows", "100",
		"--redact", "email=randomize:email", "--redact", "notes=mask:inner:1,0", "--redact", "login.name=hash:hmac-sha256")
	output := m.Plan("--scan").Want(1, "patient.notes", "id = 250", "login.active").Output()
	for _, point := range []string{"chunk.read", "chunk.committed"} {
		m.Arm(point, harness.Die)
		output += m.Migrate().Want(-1).Output()
		m.Release(point)
	}
	output += m.Migrate().Want(1, "patient.notes", "id = 250", "login.active").Output()
	search(t, m, target, output)

	source.SQL(t, "UPDATE patient SET notes = SUBSTR(notes, 2) WHERE id = 250; UPDATE login SET active = 1")
	output = m.Migrate().Want(0, "redact: 1,200 values").Output()
	target.SQL(t, "DELETE FROM login WHERE name < '4'; UPDATE patient SET notes = 'other' WHERE id < 5")
	output += m.Verify().Want(1, "login", "patient").Output()
	output += m.Verify("--repair", "--id", m.ID).Want(0).Output()
	search(t, m, target, output)
}

func TestAMigrationKeepsItsKey(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, servers.Postgres), servers.Database(t, servers.MySQL)
	source.SQL(t, "CREATE TABLE t (id int PRIMARY KEY, email text); INSERT INTO t SELECT i, 'same' FROM generate_series(1, 50) i; ANALYZE")
	m := harness.New(t, source.URL, target.URL, "--chunk-rows", "20", "--redact", "email=hash:hmac-sha256")
	m.Env = []string{"PENSTOCK_REDACT_KEY="}
	m.Arm("chunk.committed", harness.Die)
	m.Migrate().Want(-1, "redaction key", "redact.key")
	m.Release("chunk.committed")
	if info, err := os.Stat(filepath.Join(m.Home, m.ID, "redact.key")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key's file: %v, %v", info, err)
	}

	m.Env = []string{"PENSTOCK_REDACT_KEY=another"}
	m.Migrate().Want(1, "not the one that this migration was started with")
	m.Env = []string{"PENSTOCK_REDACT_KEY="}
	m.Migrate().Want(0)
	if got := target.SQL(t, "SELECT COUNT(*), COUNT(DISTINCT email), MIN(LENGTH(email)) FROM t"); got != "50\t1\t64" {
		t.Errorf("one value has several hashes: %s", got)
	}
	m.Verify().Want(0)
}
