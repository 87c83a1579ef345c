package verify

import (
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestABrokenCopyFailsTheMigration(t *testing.T) {
	t.Parallel()
	for defect, words := range map[string][]string{
		"read-drops-tail":   {"missing", "id = 50"},
		"read-rounds-float": {"changed", "ratio"},
		"read-shifts-zone":  {"changed", "seen"},
	} {
		t.Run(defect, func(t *testing.T) {
			t.Parallel()
			harness.Each(t, bothWays, func(t *testing.T, source, target *servers.DB) {
				instant := map[servers.Engine]string{mysql: "TIMESTAMP NULL", postgres: "timestamptz"}[source.Engine]
				source.SQL(t, dialect(source.Engine, fmt.Sprintf(`CREATE TABLE probe (id INT PRIMARY KEY, ratio DOUBLE PRECISION, seen %s);
					INSERT INTO probe SELECT i, i / $SEVEN, '2024-05-06 07:08:09' FROM %s`, instant, source.Engine.Series(50))))
				m := harness.New(t, source.URL, target.URL)
				m.Arm(defect, harness.Defect)
				m.Migrate().Want(1, append(words, "1 different")...)

				m.Release(defect)
				m.Migrate().Want(0, "1 table equal")
				harness.Equal(t, source, target)
			})
		})
	}
}
