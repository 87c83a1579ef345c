// Package expr translates the expressions of a schema between dialects: defaults, checks, generated
// columns, index expressions and index predicates, as the servers' catalogs print them.
// It translates only what means the same on both sides, and otherwise says why not.
package expr

import (
	"fmt"

	"github.com/penstock-db/penstock/drivers"
)

// Scope is where an expression stands.
type Scope struct {
	// From and To are the source's and the target's table. Their columns match one to one, and
	// To's have their final names, types and collations.
	From, To *drivers.Table
	// Column is the source's name for the column whose default or generating expression this is.
	// It is empty for a check, an index expression and an index predicate.
	Column string
	// Default says that the expression is Column's default. The result is then ready to follow
	// DEFAULT. Any other result still needs the parentheses that its clause asks for.
	Default bool
	// Value says that the expression is a part of an index. With neither Column nor Value, it is a condition.
	Value bool
}

// Error says why an expression has no translation. Its text is a clause that can follow "because".
type Error struct{ Reason string }

func (e *Error) Error() string { return e.Reason }

func cannot(format string, args ...any) error {
	return &Error{Reason: fmt.Sprintf(format, args...)}
}

// Translate writes an expression of the dialect from in the dialect to. The text is valid SQL, as
// SHOW CREATE TABLE or pg_get_expr prints it: without the second layer of backslashes that MySQL's
// information_schema adds. Within one dialect it comes back as it is.
func Translate(text string, from, to drivers.Dialect, scope Scope) (string, error) {
	if from == to {
		return text, nil
	}
	return "", cannot("it has no translation to %s", to)
}

// Columns returns the positions of the table's columns that an expression may use, in order.
// It errs toward "may", and works on expressions that Translate refuses.
func Columns(text string, dialect drivers.Dialect, table *drivers.Table) []int {
	all := make([]int, len(table.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}
