package service

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

const head = "(SELECT convert_from(value, 'UTF8')::jsonb FROM penstock.ledger WHERE kind = 'head')"

func setInHead(t *testing.T, target *servers.DB, key, json string) {
	t.Helper()
	target.SQL(t, fmt.Sprintf("UPDATE penstock.ledger SET value = convert_to(jsonb_set(%s, '{%s}', $$%s$$)::text, 'UTF8') WHERE kind = 'head'", head, key, json))
}

// Each file in testdata is a target as penstock left it, with one chunk parked, under one format of the ledger.
func TestAStoredLedgerOfEachFormatResumes(t *testing.T) {
	t.Parallel()
	source, today := servers.Database(t, servers.MySQL), servers.Database(t, servers.Postgres)
	fill(t, source, "bird", 30)
	const spoil, mend = "UPDATE bird SET flag = 7 WHERE n = 15", "UPDATE bird SET flag = 1 WHERE n = 15"
	source.SQL(t, spoil)
	migration := func(target *servers.DB) *harness.Migration {
		m := harness.New(t, source.URL, target.URL, "--chunk-rows", "10")
		m.ID = "stored"
		return m
	}
	m := migration(today)
	m.Migrate().Want(1, "parked")
	var newest int
	_, err := fmt.Sscan(today.SQL(t, "SELECT "+head+"->'format'"), &newest)
	must(t, err)
	file := func(format int) string { return filepath.Join("testdata", fmt.Sprintf("ledger-%d.sql", format)) }
	identity := today.SQL(t, "SELECT "+head+"->'source'")
	if recording() {
		setInHead(t, today, "source", `""`)
		store(t, today, file(newest))
	}
	source.SQL(t, mend)

	for format := 1; format <= newest; format++ {
		stored, err := os.ReadFile(file(format))
		must(t, err)
		target := servers.Database(t, servers.Postgres)
		target.SQL(t, string(stored))
		setInHead(t, target, "source", identity)
		m := migration(target)
		status := m.Status(m.Ends()...)
		if copied := target.SQL(t, "SELECT COUNT(*) FROM bird"); fmt.Sprint(status.RowsCopied) != copied || len(status.FailedChunks) != 1 {
			t.Errorf("format %d: the target has %s rows and one parked chunk, but the status is %+v", format, copied, status)
		}
		m.Migrate().Want(0)
		harness.Equal(t, source, target)
	}

	setInHead(t, today, "format", fmt.Sprint(newest+1))
	m.Migrate().Want(1, fmt.Sprint("format ", newest+1), "a later one")
}

func store(t *testing.T, target *servers.DB, file string) {
	t.Helper()
	dump, err := servers.Command(servers.Postgres, "pg_dump", "--no-owner", target.URL)
	must(t, err)
	text, err := dump.Output()
	must(t, err)
	noise := regexp.MustCompile(`(?m)^(--.*|SET .*|\\(un)?restrict .*|)\n`)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, noise.ReplaceAll(text, nil), 0o644))
}
