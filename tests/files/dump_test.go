package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

// tenRows returns a real dump of the table pet, and the path and the text of its one chunk.
func tenRows(t *testing.T) (source *servers.DB, dump, chunk, text string) {
	source = servers.Database(t, servers.MySQL)
	source.SQL(t, "CREATE TABLE pet (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20)) AUTO_INCREMENT = 50;"+
		"INSERT INTO pet SELECT i, CONCAT('pet', i) FROM "+servers.MySQL.Series(10))
	dump = source.Dump(t)
	chunk = filepath.Join(dump, source.Name+".pet.sql")
	content, err := os.ReadFile(chunk)
	must(t, err)
	return source, dump, chunk, string(content)
}

func save(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRows(t *testing.T, db *servers.DB, query, want string) {
	t.Helper()
	if got := db.SQL(t, query); got != want {
		t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
	}
}

func TestAByteOrderMarkAndACommentLoseNoRow(t *testing.T) {
	t.Parallel()
	source, dump, chunk, text := tenRows(t)
	insert := text[strings.Index(text, "INSERT"):]
	save(t, chunk, "\ufeff"+insert)
	target := servers.Database(t, servers.Postgres)
	m := harness.New(t, dump, target.URL)
	m.Migrate().Want(0, "byte-order mark", "missing chunk")
	harness.Equal(t, source, target)

	save(t, chunk, text+"/* (999,\"x\"); */\n-- the end\n")
	m.Verify().Want(0)
	wantRows(t, target, "INSERT INTO pet (name) VALUES ('new') RETURNING id", "50")
}

func TestASplicedFragmentIsRefusedAndUnverified(t *testing.T) {
	t.Parallel()
	source, dump, chunk, text := tenRows(t)
	target := servers.Database(t, servers.MySQL)
	m := harness.New(t, dump, target.URL)
	save(t, chunk, text+"(999,\"x\");\n")
	m.Migrate().Want(1, filepath.Base(chunk), "offset", "no keyword", `(999,\"x\")`)
	wantRows(t, target, "SELECT COUNT(*) FROM pet", "0")

	// The same command loads the mended file. The ten rows then match, but the dump is still not read in full.
	save(t, chunk, text)
	m.Migrate().Want(0)
	harness.Equal(t, source, target)
	save(t, chunk, text+"(999,\"x\");\n")
	for _, depth := range []string{"count", "sample", "full"} {
		m.Verify("--depth", depth).Want(2, filepath.Base(chunk))
	}
}

func TestARedactedTablesHeadIsLeftOut(t *testing.T) {
	t.Parallel()
	_, dump, chunk, text := tenRows(t)
	save(t, chunk, text+"(999,\"secret\");\n")
	m := harness.New(t, dump, servers.Database(t, servers.Postgres).URL, "--redact", "pet.name=null")
	if result := m.Migrate().Want(1, "offset"); strings.Contains(result.Output(), "secret") {
		t.Error(result)
	}
}

func TestAMissingChunkIsFoundWithoutTheVerifier(t *testing.T) {
	t.Parallel()
	source, dump, chunk, text := tenRows(t)
	save(t, strings.TrimSuffix(chunk, "sql")+"00001.sql", text[:strings.Index(text, "INSERT")]+"INSERT INTO `pet` VALUES (11,'x');\n")
	save(t, filepath.Join(dump, "metadata"), "[`"+source.Name+"`.`pet`]\nrows = 12\n# Finished dump at: 2025-01-02 03:04:05\n")
	m := harness.New(t, dump, servers.Database(t, servers.Postgres).URL, "--chunk-rows", "5")
	m.Migrate("--verify", "none").Want(1, "pet has 11 rows", "records 12")
}

func TestAFileThatChangedIsRefusedOnResume(t *testing.T) {
	t.Parallel()
	_, dump, chunk, text := tenRows(t)
	m := harness.New(t, dump, servers.Database(t, servers.Postgres).URL)
	m.Arm("chunk.read", harness.Hold)
	m.Start()
	m.AwaitHit("chunk.read")
	m.LoseState()
	m.Release("chunk.read")
	save(t, chunk, strings.Replace(text, "pet7", "cat7", 1))
	m.Migrate().Want(1, "pet", "changed")
}

func TestAScanOfADumpGoesOnPastABadValue(t *testing.T) {
	t.Parallel()
	_, dump, chunk, text := tenRows(t)
	save(t, chunk, strings.NewReplacer("pet3", "\xe9", "pet7", "\xff").Replace(text))
	m := harness.New(t, dump, servers.Database(t, servers.Postgres).URL)
	m.Plan("--scan").Want(1, "pet.name", "no character", "2 rows: id = 3; id = 7", "Scanned 10 rows")
}
