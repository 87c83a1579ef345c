package tests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

var (
	mappingRow = regexp.MustCompile("(?m)^\\| (`.*?`) \\| `(.*?)` \\|(.*)$")
	codeSpan   = regexp.MustCompile("`(.*?)`")
)

func TestPlanMapsTypesAsTheManualSays(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/types.md")
	must(t, err)
	for _, route := range []struct {
		heading        string
		source, target servers.Engine
	}{
		{"MySQL or MariaDB to PostgreSQL", mysql, postgres},
		{"MySQL or MariaDB to PostgreSQL", servers.MariaDB, postgres},
		{"PostgreSQL to MySQL or MariaDB", postgres, mysql},
	} {
		_, section, _ := strings.Cut(string(manual), "## "+route.heading)
		section, _, _ = strings.Cut(section, "\n## ")
		var columns, sources, targets []string
		for _, row := range mappingRow.FindAllStringSubmatch(section, -1) {
			for _, declared := range codeSpan.FindAllStringSubmatch(row[1], -1) {
				if route.source != mysql || !strings.Contains(row[3], "MariaDB only") {
					columns = append(columns, fmt.Sprintf("c%d %s", len(columns), declared[1]))
					sources, targets = append(sources, declared[1]), append(targets, row[2])
				}
			}
		}
		source := servers.Database(t, route.source)
		source.SQL(t, "CREATE TABLE t ("+strings.Join(columns, ", ")+")")
		var plan spec.Plan
		must(t, json.Unmarshal([]byte(harness.New(t, source.URL, servers.Database(t, route.target).URL).Plan("--json").Want(0).Stdout), &plan))
		changed := map[string]string{}
		for _, change := range plan.Tables[0].TypeChanges {
			changed[change.Column] = change.To
		}
		for i, want := range targets {
			if got := cmp.Or(changed[fmt.Sprint("c", i)], sources[i]); !strings.EqualFold(got, want) {
				t.Errorf("%s's %s becomes %s, but the manual says %s", route.source, sources[i], got, want)
			}
		}
	}
}

func TestRuleThatCannotBeCarriedYieldsToAnExistingTable(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, postgres), servers.Database(t, mysql)
	source.SQL(t, "CREATE TABLE t (id int PRIMARY KEY, n int, EXCLUDE (n WITH =)); INSERT INTO t VALUES (1, 2)")
	m := harness.New(t, source.URL, target.URL)
	m.Plan().Want(1, "t_n_excl", "Create the table on the target yourself")
	target.SQL(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT UNIQUE)")
	m.Migrate().Want(0)
	harness.Equal(t, source, target)
}
