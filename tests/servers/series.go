package servers

import (
	"fmt"
	"strings"
)

// Series returns a FROM item whose column i runs from 1 to n, for filling a table in one statement.
func (e Engine) Series(n int) string {
	switch e {
	case Postgres:
		return fmt.Sprintf("generate_series(1::bigint, %d) i", n)
	case MariaDB:
		return fmt.Sprintf("(SELECT CAST(seq AS SIGNED) AS i FROM seq_1_to_%d) series", n)
	}
	// Recursion stops at a depth of 1,000, so count in digits of that base.
	var digits, terms []string
	for weight := 1; weight == 1 || weight < n; weight *= 1000 {
		digits = append(digits, fmt.Sprintf("(SELECT d FROM digit WHERE d * %[1]d < %[2]d) d%[1]d", weight, n))
		terms = append(terms, fmt.Sprintf("d%[1]d.d * %[1]d", weight))
	}
	return fmt.Sprintf(`(WITH RECURSIVE digit(d) AS (SELECT 0 UNION ALL SELECT d + 1 FROM digit WHERE d < 999)
		SELECT 1 + %s AS i FROM %s HAVING i <= %d ORDER BY i) series`, strings.Join(terms, " + "), strings.Join(digits, ", "), n)
}
