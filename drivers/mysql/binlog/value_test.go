package binlog_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/mysql"
	"github.com/penstock-db/penstock/tests/servers"
)

func ownValues(engine servers.Engine) map[string][]string {
	if engine == servers.MariaDB {
		return map[string][]string{
			"UUID":                    {"'00000000-0000-0000-0000-000000000000'", "'123e4567-e89b-12d3-a456-426614174000'", "'f81d4fae-7dec-41d0-a765-00a0c91e0000'"},
			"INET4":                   {"'0.0.0.0'", "'10.1.0.0'"},
			"INET6":                   {"'::'", "'::1'", "'1::'", "'::ffff:1.2.3.4'", "'::1.2.3.4'", "'1:0:2:3:4:5:6:7'", "'1:0:0:2:0:0:0:3'", "'1:2:3:4:5:6:7:8'"},
			"TEXT COMPRESSED":         {"''", "'short'", "REPEAT('long', 500)"},
			"VARCHAR(999) COMPRESSED": {"''", "REPEAT('é', 500)"},
			"BLOB UNIQUE":             {"'hashed'"},
		}
	}
	var doubles []string
	random := rand.New(rand.NewPCG(1, 1))
	for exponent := -25; exponent <= 25; exponent++ {
		doubles = append(doubles, fmt.Sprintf("JSON_ARRAY(1e%[1]d, -1.5e%[1]d, %[2]ve%[1]d, -%[3]ve%[1]d)", exponent, 1+9*random.Float64(), 1+9*random.Float64()))
	}
	return map[string][]string{"JSON NULL": append(doubles, "JSON_ARRAY(5e-324, 1.7976931348623157e308)", "JSON_ARRAY(X'CAFE', b'1', CAST(REPEAT('x', 200) AS BINARY))")}
}

func TestValuesAreThoseOfTheCopy(t *testing.T) {
	t.Parallel()
	for _, engine := range []servers.Engine{servers.MySQL, servers.MariaDB} {
		t.Run(string(engine), func(t *testing.T) {
			values := ownValues(engine)
			maps.Copy(values, logtest.MySQLValues)
			schema, inserts := logtest.ValueTables(values)
			var labels []string
			for i := range 64 {
				labels = append(labels, fmt.Sprintf("'l%d'", i))
			}
			schema += `CREATE TABLE made (id INT PRIMARY KEY, hidden INT INVISIBLE DEFAULT 3, v INT AS (id + 1) VIRTUAL, s INT AS (id + 2) STORED,
				wide SET(` + strings.Join(labels, ", ") + "))"
			inserts += "INSERT INTO made (id, wide) VALUES (1, 'l0,l63')"
			logtest.Start(t, mysql.Engine, servers.Database(t, engine), schema).WantAsCopied("SET sql_mode = ALLOW_INVALID_DATES;" + inserts)
		})
	}
}
