package files

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestAFolderOfFlatFilesIsInferredWithoutLoss(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	people := "\ufeffPeople,,,,\r\n,,,,\r\nid,code,big,note,at\r\n1,007,12345678901234567890,\"\",2025-04-03T10:00:00+02:00\r\n"
	for i := 2; i <= 500; i++ {
		people += fmt.Sprintf("%d,%d,1,,\r\n", i, i)
	}
	save(t, filepath.Join(folder, "people.csv"), people)
	save(t, filepath.Join(folder, "events.ndjson"), `{"ok":true,"doc":{"n":9007199254740993},"day":"2025-04-03","price":1.25}`+"\n{}\n")
	for _, engine := range []servers.Engine{servers.Postgres, servers.MySQL} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			target := servers.Database(t, engine)
			m := harness.New(t, folder, target.URL, "--chunk-rows", "200")
			m.Migrate().Want(0, "line 3 is the header")
			wantRows(t, target, "SELECT code, big + 0, note FROM people WHERE id < 3 ORDER BY id", "007\t12345678901234567890\t\n2\t1\tNULL")
			wantRows(t, target, "SELECT COUNT(*), SUM(id), COUNT(CASE WHEN at = '2025-04-03 08:00:00' THEN 1 END) FROM people", "500\t125250\t1")
			wantRows(t, target, "SELECT doc, day, price * 2 FROM events WHERE ok", "{\"n\": 9007199254740993}\t2025-04-03\t2.50")
			m.Verify().Want(0)
			target.SQL(t, "UPDATE people SET code = '7' WHERE id = 1")
			m.Verify().Want(1, "people")
		})
	}
}

func TestAnExistingTableGivesTheTypes(t *testing.T) {
	t.Parallel()
	const content = "ID;Name;Born;Amount\n007;Zoë;03/04/2025;1.234,5\n8;;25/12/2024;\n"
	for engine, name := range map[servers.Engine]string{servers.Postgres: "VARCHAR(3)", servers.MySQL: "VARCHAR(3) CHARSET latin1"} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			target := servers.Database(t, engine)
			target.SQL(t, "CREATE TABLE people (amount DECIMAL(6,2), id INT PRIMARY KEY, born DATE, name "+name+", extra INT DEFAULT 5)")
			file := save(t, filepath.Join(t.TempDir(), "people.csv"), content)
			m := harness.New(t, file, target.URL)
			m.Migrate().Want(1, "people.Born", "line 2 of people.csv", "--date-order")

			m.Flags = []string{"--date-order", "dmy", "--decimal-mark", "comma"}
			save(t, file, strings.Replace(content, "1.234,5", "1,125", 1))
			m.Migrate().Want(1, "people.Amount", "line 2 of people.csv")

			save(t, file, content)
			m.Migrate().Want(0)
			wantRows(t, target, "SELECT id, name, born, amount, extra FROM people ORDER BY id", "7\tZoë\t2025-04-03\t1234.50\t5\n8\tNULL\t2024-12-25\tNULL\t5")
		})
	}
}
