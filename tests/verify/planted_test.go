package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestPlantedDifferences(t *testing.T) {
	t.Parallel()
	harness.Each(t, bothWays, plantAmong(100_000))
	harness.Each(t, otherPairings(), plantAmong(5000))
}

// dialect fills in what the engines spell differently.
func dialect(engine servers.Engine, sql string) string {
	if engine == postgres {
		return strings.NewReplacer("$CLOCK", "timestamp(6)", "$JSON", "jsonb", "$DOC", "jsonb_build_object",
			"$MICROSECOND", "INTERVAL '1 microsecond'", "$SEVEN", "7::float8").Replace(sql)
	}
	return strings.NewReplacer("$CLOCK", "DATETIME(6)", "$JSON", "JSON", "$DOC", "JSON_OBJECT",
		"$MICROSECOND", "INTERVAL 1 MICROSECOND", "$SEVEN", "7e0").Replace(sql)
}

func plantAmong(rows int) func(*testing.T, *servers.DB, *servers.DB) {
	return func(t *testing.T, source, target *servers.DB) {
		source.SQL(t, dialect(source.Engine, fmt.Sprintf(`
			CREATE TABLE sale (id BIGINT PRIMARY KEY, price DECIMAL(12,2), score DOUBLE PRECISION, sold $CLOCK,
				buyer VARCHAR(20), note VARCHAR(20), doc $JSON, seat INT UNIQUE);
			INSERT INTO sale SELECT i, i * 0.25, i / $SEVEN, '2024-02-03 04:05:06.7', CONCAT('buyer ', i),
				CASE WHEN i %% 2 = 0 THEN '' END, $DOC('n', i), i FROM %s;
			UPDATE sale SET score = 1 WHERE id = 102;
			CREATE TABLE visit (page VARCHAR(20), n INT);
			INSERT INTO visit SELECT CONCAT('page ', i %% 1000), i %% 1000 FROM %[1]s`, source.Engine.Series(rows))))
		analyze(t, source, "sale")
		m := harness.New(t, source.URL, target.URL, "--chunk-rows", fmt.Sprint(rows*2/5))
		m.Migrate().Want(0, "2 tables equal")

		last := rows - 1
		target.SQL(t, dialect(target.Engine, fmt.Sprintf(`
			UPDATE sale SET price = price + 0.01 WHERE id = 101;
			UPDATE sale SET score = 1.0000000000000002e0 WHERE id = 102;
			UPDATE sale SET sold = sold + $MICROSECOND WHERE id = 103;
			UPDATE sale SET buyer = 'Buyer 104' WHERE id = 104;
			UPDATE sale SET buyer = 'buyer 105 ' WHERE id = 105;
			UPDATE sale SET note = NULL WHERE id = 106;
			UPDATE sale SET note = '' WHERE id = 107;
			UPDATE sale SET doc = '{"n": 108, "x": null}' WHERE id = 108;
			DELETE FROM sale WHERE id = 109;
			UPDATE sale SET id = 9000000000 WHERE id = 110;
			UPDATE sale SET id = -5 WHERE id = 111;
			UPDATE sale SET seat = 0 WHERE id = 112;
			UPDATE sale SET seat = 112 WHERE id = %d;
			UPDATE sale SET seat = %[1]d WHERE id = 112;
			INSERT INTO visit VALUES ('page 7', 7)`, last)))
		tables := verified(t, m, 1)
		wantDifferences(t, tables["sale"],
			"changed id = 101 price", "changed id = 102 score", "changed id = 103 sold", "changed id = 104 buyer",
			"changed id = 105 buyer", "changed id = 106 note", "changed id = 107 note", "changed id = 108 doc",
			"missing id = 109", "missing id = 110", "extra id = 9000000000", "missing id = 111", "extra id = -5",
			"changed id = 112 seat", fmt.Sprintf("changed id = %d seat", last))
		wantDifferences(t, tables["visit"], "extra page = 'page 7', n = 7")

		tables = verified(t, m, 0, "--repair")
		if sale, visit := tables["sale"], tables["visit"]; sale.Repaired != 15 || visit.Repaired != 1 || sale.Compared != int64(rows) {
			t.Errorf("after the repair: %+v", tables)
		}
		harness.Equal(t, source, target)
	}
}

func TestKeysThatSortDifferently(t *testing.T) {
	t.Parallel()
	harness.Each(t, bothWays, func(t *testing.T, source, target *servers.DB) {
		// The first characters fall in another order by bytes than by any collation for people.
		source.SQL(t, fmt.Sprintf(`CREATE TABLE term (word VARCHAR(40), code CHAR(6), n INT, PRIMARY KEY (word, code));
			INSERT INTO term SELECT CONCAT(SUBSTR('aB_é-Z ß0', CAST(1 + i %% 9 AS %s), 1), MD5(CONCAT(i, ''))), 'x', i FROM %s;
			INSERT INTO term VALUES ('it''s', 'y', 0), ('Ünï', 'y', -1)`, map[servers.Engine]string{mysql: "SIGNED", postgres: "int"}[source.Engine], source.Engine.Series(20_000)))
		m := harness.New(t, source.URL, target.URL, "--chunk-rows", "3000")
		m.Migrate().Want(0, "1 table equal")
		m.Verify("--depth", "sample").Want(0, "sample")

		target.SQL(t, "UPDATE term SET word = 'IT''S' WHERE n = 0; UPDATE term SET n = -2 WHERE n = -1")
		wantDifferences(t, verified(t, m, 1)["term"],
			"missing word = 'it's', code = 'y'", "extra word = 'IT'S', code = 'y'", "changed word = 'Ünï', code = 'y' n")
		m.Verify("--repair").Want(0)
		harness.Equal(t, source, target)
	})
}

func TestEveryRowDiffers(t *testing.T) {
	t.Parallel()
	harness.Each(t, toPostgres, func(t *testing.T, source, target *servers.DB) {
		const rows = 60_000 // more than are matched in memory
		fill(t, "item", rows, source, target)
		target.SQL(t, "UPDATE item SET n = -n")
		result := harness.New(t, source.URL, target.URL).Verify().Want(1, "60,000 changed", "id = 20 ", "59,980 more")
		if strings.Contains(result.Stdout, "id = 21 ") {
			t.Errorf("more than the first 20 are shown:\n%s", result)
		}
		wantLastLine(t, result, "0 tables equal, 1 different, 0 unverified.")
	})
}

func TestRangesOfKeysThatAreNotDenseIntegers(t *testing.T) {
	t.Parallel()
	harness.Each(t, toMySQL, func(t *testing.T, source, target *servers.DB) {
		source.SQL(t, `CREATE TABLE token (id uuid PRIMARY KEY, n int); CREATE TABLE digest (id bytea PRIMARY KEY, n int);
			CREATE TABLE sparse (id bigint, line int, n int, PRIMARY KEY (id, line));
			INSERT INTO token SELECT md5(i::text)::uuid, i FROM generate_series(1, 5000) i;
			INSERT INTO digest SELECT decode(md5(i::text), 'hex'), i FROM generate_series(1, 5000) i;
			INSERT INTO sparse SELECT (i / 3 - 900)::bigint << 50, i % 3, i FROM generate_series(1, 5000) i; ANALYZE`)
		m := harness.New(t, source.URL, target.URL, "--chunk-rows", "2000")
		m.Arm("verify-part-8", harness.Fail) // three ranges of each
		m.Migrate().Want(0, "3 tables equal")
		if !m.Hit("verify-part-8") {
			t.Error("not every table was cut into ranges")
		}

		target.SQL(t, "UPDATE token SET id = 'no uuid' WHERE n = 1; UPDATE digest SET id = '' WHERE n = 1; UPDATE sparse SET n = 0 WHERE n = 2700")
		tables := verified(t, m, 1)
		wantDifferences(t, tables["token"], "extra id = 'no uuid'", "missing id = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'")
		wantDifferences(t, tables["digest"], "extra id = 0x", "missing id = 0xc4ca4238a0b923820dcc509a6f75849b")
		wantDifferences(t, tables["sparse"], "changed id = 0, line = 0 n")
	})
}
