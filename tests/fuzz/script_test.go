package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// A transaction is statements for one connection. After an error, the rest is left out and rolled back.
type transaction []string

// author writes one writer's transactions.
type author struct {
	*family
	dice
	// serial numbers the journal's rows and the objects of DDL.
	serial int
	// number tells it from the seed's other writers.
	number int
}

func (a *author) next() int {
	a.serial++
	return a.serial
}

func (a *author) table() *table { return oneOf(a.dice, a.tables...) }

// commented puts a comment before half of the statements.
func (a *author) commented(statements transaction) transaction {
	comments := []string{"/* trace */ ", "-- note\n", "\n\t/* it's; `x` */ -- \"\n"}
	if !a.source.postgres && !a.source.sharded {
		comments = append(comments, "# note\n", "/*!99999 DROP */ ", "/*!40000 */")
	}
	for i, statement := range statements {
		if a.percent(50) {
			statements[i] = oneOf(a.dice, comments...) + statement
		}
	}
	return statements
}

// write is a transaction that changes rows.
func (a *author) write() transaction {
	statements := transaction{"BEGIN"}
	for range 1 + a.IntN(3) {
		if change := a.change(); a.percent(10) {
			statements = slices.Concat(statements, transaction{"SAVEPOINT mark"}, change,
				transaction{oneOf(a.dice, "ROLLBACK TO SAVEPOINT mark", "RELEASE SAVEPOINT mark")})
		} else {
			statements = append(statements, change...)
		}
	}
	ending := "COMMIT"
	if a.percent(8) {
		ending = "ROLLBACK"
	}
	return a.commented(append(statements, fmt.Sprintf("INSERT INTO %s (id) VALUES (%d)", a.journal, a.next()), ending))
}

func (a *author) change() transaction {
	if a.source.sharded {
		return a.changeShards()
	}
	t, n, m := a.table(), a.key(), a.key()
	set := func(assignments, where string) string {
		return "UPDATE " + t.name + " SET " + assignments + " WHERE " + where
	}
	remove := func(where string) string { return "DELETE FROM " + t.name + " WHERE " + where }
	switch roll := a.IntN(100); {
	case roll < 32:
		return transaction{a.insert(t, n), a.insert(t, m)}
	case roll < 42:
		return transaction{set("v = v + 1", oneOf(a.dice, t.is(n), fmt.Sprint("v % 9 = ", n%9)))}
	case roll < 48:
		return transaction{set("big = "+big(a.dice), t.is(n))}
	case roll < 52:
		return transaction{set("doc = "+fmt.Sprintf(a.source.say("JSON_SET(doc, '$.n', %d)", "jsonb_set(doc, '{n}', '%d')"), m), t.is(n))}
	case roll < 60:
		return transaction{remove(oneOf(a.dice, t.is(n), t.is(n), fmt.Sprint("v % 23 = ", n%23)))}
	case roll < 66:
		return transaction{remove(t.is(n)), a.insert(t, n)}
	case roll < 78: // a change of key, after which another row may take the old one
		moved := transaction{remove(t.is(m)), set(pairs(t.own(), t.literals(m), ", "), t.is(n)), a.insert(t, n)}
		return moved[a.IntN(2) : 2+a.IntN(2)]
	case roll < 85: // a swap of unique values
		u := func(value int) string { return fmt.Sprint("u = ", value) }
		return transaction{set(u(-n), u(n)), set(u(n), u(m)), set(u(m), u(-n))}
	case roll < 90:
		return transaction{set("u = NULL", fmt.Sprint("u = ", m)), set(fmt.Sprint("u = ", m), t.is(n))}
	case t.parent != nil:
		return transaction{a.insert(t.parent, m), set(pairs(t.refs(), t.parent.literals(m), ", "), t.is(n))}
	}
	row := " INTO " + t.name + " (" + t.columns() + ") VALUES (" + a.values(a.dice, t, n, 0, m) + ")"
	if t.key == noKey {
		return transaction{"INSERT" + row, "INSERT" + row}
	}
	replacing := row
	if n%2 == 0 { // the other columns go back to their defaults
		replacing = " INTO " + t.name + " (" + list(t.own()) + ") VALUES (" + list(t.literals(n)) + ")"
	}
	return transaction{a.source.say("REPLACE"+replacing, "INSERT"+row+" ON CONFLICT ("+list(t.own())+") DO UPDATE SET v = excluded.v")}
}

// insert adds a row unless its key or unique value is taken, or its parent is missing.
func (a *author) insert(t *table, n int) string {
	parent, from := 0, ""
	if t.parent != nil && (t.key == ownedKey || a.percent(85)) {
		parent = a.key()
		from = " FROM " + t.parent.name + " WHERE " + t.parent.is(parent)
	}
	values := a.values(a.dice, t, n, parent, oneOf(a.dice, 0, a.key()))
	if from == "" {
		values = "VALUES (" + values + ")"
	} else {
		values = "SELECT " + values + from
	}
	into := " INTO " + t.name + " (" + t.columns() + ") " + values
	return a.source.say("INSERT IGNORE"+into, "INSERT"+into+" ON CONFLICT DO NOTHING")
}

// leaf returns a table to which no other refers.
func (a *author) leaf() *table {
	leaves := slices.DeleteFunc(slices.Clone(a.tables), func(t *table) bool { return t.children > 1 || t.children == 1 && t.parent != t })
	return oneOf(a.dice, leaves...)
}

func (a *author) truncate() transaction {
	t := a.leaf()
	spellings := []string{"TRUNCATE " + t.name, "truncate table " + a.source.say("`"+t.name+"`", `"public".`+t.name)}
	if a.source.postgres {
		spellings = append(spellings, "TRUNCATE "+a.table().name+" CASCADE")
	}
	if t.partitioned && t.children == 0 && a.source.postgres {
		spellings = append(spellings, "TRUNCATE "+t.name+"_0")
	}
	return a.commented(transaction{oneOf(a.dice, spellings...)})
}

// define changes the schema, but leaves the columns that the writers use.
func (a *author) define() transaction {
	t, say := a.table(), a.source.say
	alter, fresh := "ALTER TABLE "+t.name+" ", fmt.Sprintf("s%d_x%d", a.seed, a.next())
	choices := []transaction{
		{alter + "ADD " + fresh + " INT NOT NULL DEFAULT 5" + say(" FIRST", "")},
		{alter + say("MODIFY v BIGINT DEFAULT 7", "ALTER v TYPE bigint USING v + 1")},
		{alter + "ALTER v SET DEFAULT 9"},
		{"CREATE INDEX " + fresh + " ON " + t.name + " (v)"},
		{"UPDATE " + t.name + " SET spare = v", alter + "DROP spare, ADD spare INT"},
		{"UPDATE " + t.name + " SET spare = v", alter + "RENAME COLUMN spare TO " + fresh, alter + "ADD spare INT"},
		{alter + "ADD " + fresh + " VARCHAR(5) DEFAULT 'x'", alter + say("MODIFY "+fresh+" VARCHAR(50) NOT NULL DEFAULT 'y'", "ALTER "+fresh+" SET NOT NULL")},
		{alter + "ADD CONSTRAINT " + fresh + " CHECK (spare <> -1)", alter + "DROP CONSTRAINT " + fresh},
		{say(alter+"ADD "+fresh+" ENUM('a')", "CREATE TYPE "+fresh+" AS ENUM ('a'); "+alter+"ADD "+fresh+" "+fresh),
			say(alter+"MODIFY "+fresh+" ENUM('a', 'b')", "ALTER TYPE "+fresh+" ADD VALUE 'b'")},
	}
	if a.source.sharded { // a new table would need a change to the VSchema, which two writers cannot make at once
		return a.commented(oneOf(a.dice, choices...))
	}
	// A vtgate would not know the new column yet.
	labels := &choices[len(choices)-1]
	*labels = append(*labels, "UPDATE "+t.name+" SET "+fresh+" = 'b' WHERE v > 7")
	choices = append(choices, []transaction{
		{"CREATE TABLE " + fresh + " (id BIGINT PRIMARY KEY)", "INSERT INTO " + fresh + " SELECT id FROM " + a.journal},
		{"CREATE TABLE " + fresh + " (id INT PRIMARY KEY)", "INSERT INTO " + fresh + " VALUES (1)", "DROP TABLE " + fresh},
		{"CREATE TABLE " + fresh + " (id BIGINT PRIMARY KEY)", "INSERT INTO " + fresh + " SELECT id FROM " + a.journal, "ALTER TABLE " + fresh + " RENAME TO " + fresh + "_moved"},
		{ // an online schema change
			"CREATE TABLE " + fresh + " (id BIGINT PRIMARY KEY)", "INSERT INTO " + fresh + " SELECT id FROM " + a.journal + " WHERE id % 2 = 0",
			strings.NewReplacer("OLD", a.journal, "NEW", fresh).Replace(say(
				"RENAME TABLE OLD TO NEW_old, NEW TO OLD", "ALTER TABLE OLD RENAME TO NEW_old; ALTER TABLE NEW RENAME TO OLD")),
			"DROP TABLE " + fresh + "_old",
		},
	}...)
	if !t.partitioned && t.key != noKey {
		choices = append(choices, transaction{"CREATE UNIQUE INDEX " + fresh + " ON " + t.name + " (u, v)"})
	}
	return a.commented(oneOf(a.dice, choices...))
}

// script is a stretch of transactions. The chances, in percent, are that it holds a TRUNCATE, and DDL.
func (a *author) script(length, truncates, defines int) []transaction {
	script := make([]transaction, length)
	for i := range script {
		script[i] = a.write()
	}
	if a.percent(truncates) {
		script[a.IntN(length)] = a.truncate()
	}
	if a.percent(defines) {
		script[a.IntN(length)] = a.define()
	}
	return script
}
