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

var commonValues = map[string][]string{
	"TINYINT(1)":                          {"0", "1", "-128", "7"},
	"TINYINT UNSIGNED":                    {"255"},
	"SMALLINT UNSIGNED":                   {"65535"},
	"MEDIUMINT":                           {"-8388608"},
	"MEDIUMINT UNSIGNED":                  {"16777215"},
	"INT(8) ZEROFILL":                     {"0", "42", "4294967295"},
	"BIGINT":                              {"-9223372036854775808"},
	"BIGINT UNSIGNED":                     {"18446744073709551615"},
	"YEAR":                                {"0", "1901", "2155"},
	"DECIMAL(65,30)":                      {"0", "-0.000000000000000000000000000001", "99999999999999999999999999999999999.5"},
	"DECIMAL(9,0) ZEROFILL":               {"0", "17"},
	"DECIMAL(3,3)":                        {"-0.001", "0"},
	"FLOAT":                               {"8388608", "0.1", "-3.4e38", "1e-45", "0"},
	"FLOAT(7,2)":                          {"12345.67"},
	"DOUBLE":                              {"0.1", "1.7976931348623157e308", "5e-324", "-0e0", "1e15", "123456789012345678", "1e-7", "100"},
	"BIT(1)":                              {"0", "1"},
	"BIT(11)":                             {"5", "2047"},
	"BIT(64)":                             {"18446744073709551615", "1"},
	"DATE":                                {"'0000-00-00'", "'2018-00-00'", "'2023-02-30'", "'9999-12-31'"},
	"DATETIME":                            {"'0000-00-00'", "'0001-01-01'", "'2018-03-00 01:02:03'"},
	"DATETIME(3)":                         {"'1969-12-31 23:59:59.001'", "'2000-01-01'"},
	"TIMESTAMP(6) NULL":                   {"0", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07.999999'"},
	"TIME":                                {"'-838:59:59'", "0", "'100:00:00'"},
	"TIME(1)":                             {"'-00:00:00.1'", "0", "'-01:00:00'"},
	"TIME(4)":                             {"'-00:00:01.0001'", "'12:00:00'"},
	"TIME(6)":                             {"'-00:00:00.000001'", "0"},
	"CHAR(100)":                           {"''", "'a  '", "' 😀'"},
	"CHAR(3) CHARACTER SET utf16":         {"'a '", "'😀'"},
	"VARCHAR(300)":                        {"''", "'a '", "'a\\0b'"},
	"VARCHAR(9) CHARACTER SET latin1":     {"X'80819DE9'"},
	"VARCHAR(9) CHARACTER SET sjis":       {"'表ソ'"},
	"TINYTEXT":                            {"'é'"},
	"LONGTEXT CHARACTER SET cp1251":       {"REPEAT('ж', 70000)"},
	"BINARY(4)":                           {"''", "X'01'", "X'00002020'"},
	"VARBINARY(4)":                        {"''", "X'FF00'"},
	"MEDIUMBLOB":                          {"''", "X'00FF'"},
	"ENUM('a''b', '') CHARSET latin1":     {"1", "2", "'wrong'"},
	"ENUM('é', 'a,b\\\\') CHARSET latin1": {"1", "2"},
	"SET('x', 'é', 'z')":                  {"0", "5", "7"},
	"GEOMETRY":                            {"ST_GeomFromText('POINT(1 2)', 4326)", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"},
	"JSON": {
		`'null'`, `'""'`, `'{"b": 1, "aa": [true, false, null, {}], "": []}'`, `'"\\u0000\\u001f\\u007f\\"\\\\/\\b\\f\\n\\r\\t<é😀\\u2028"'`,
		`'[-32769, 65536, -2147483649, 4294967296, 18446744073709551615, -1, 1.0, -0.0]'`,
		"JSON_ARRAY(1.50, -0.001, 0.0, 12345678901234567890.123456789012, CAST(7 AS DECIMAL(9,0)), CAST(0.5 AS DECIMAL(9,9)))",
		"JSON_ARRAY(DATE'2024-02-29', TIME'-100:00:00.5', TIME'00:00:00', TIMESTAMP'2024-01-02 23:04:05')",
		"JSON_OBJECT('large', REPEAT('x', 70000), 'n', 100000, 'in', JSON_ARRAY(-100000))",
	},
}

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
			maps.Copy(values, commonValues)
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
