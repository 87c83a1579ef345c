package harness

import (
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/tests/servers"
)

// The end-to-end tests are worth no more than this comparison, so it must see the smallest change.
func TestDifferences(t *testing.T) {
	const row = `(1, 'a	é', '', 12.5, 0.1, 0.1, '2024-01-02 03:04:05.000006', '-01:00:00.5', '{"b": 1, "a": [2]}', true, %s)`
	target := servers.Database(t, servers.Postgres)
	target.SQL(t, `CREATE TABLE "T" (id int, s text, e text, n numeric, f real, d float8, at timestamp, span interval, j jsonb, b bool, raw bytea);
		CREATE TABLE good AS TABLE "T"; INSERT INTO good VALUES `+fmt.Sprintf(row, `'\x00ff'`))
	for _, engine := range []servers.Engine{servers.MySQL, servers.MariaDB} {
		source := servers.Database(t, engine)
		source.SQL(t, `CREATE TABLE T (id INT ZEROFILL, s TEXT, e TEXT, n DECIMAL(9,3), f FLOAT, d DOUBLE, at DATETIME(6), span TIME(1), j JSON, b BOOL, raw BLOB);
			INSERT INTO T VALUES `+fmt.Sprintf(row, `X'00ff'`))
		const reset = `TRUNCATE "T"; INSERT INTO "T" TABLE good; `
		target.SQL(t, reset)
		Equal(t, source, target, "T")
		changes := []string{`INSERT INTO "T" TABLE good`, `DELETE FROM "T"`}
		for _, set := range []string{
			"s = s || ' '", "s = upper(s)", "e = NULL", "n = n + 0.001", "f = 0.10000001", "d = 0.10000000000000002",
			"at = at + '1 microsecond'", "span = -span", `j = j || '{"c": null}'`, "b = false", `raw = '\x00'`,
		} {
			changes = append(changes, `UPDATE "T" SET `+set)
		}
		for _, change := range changes {
			target.SQL(t, reset+change)
			if found, err := Differences(source, target, "T"); err != nil || len(found) == 0 {
				t.Errorf("%s: %s went unseen (%v)", engine, change, err)
			}
		}
	}
}
