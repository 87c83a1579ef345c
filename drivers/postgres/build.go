package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
)

// stepsInTransaction keeps the locks of one transaction well below the server's limit.
const stepsInTransaction = 100

// Functions that an index or a view calls may rely on the usual path. Their bodies may name what does not exist yet.
var buildSettings = []string{
	"BEGIN ISOLATION LEVEL READ COMMITTED", postgresconn.UserPath, "SET LOCAL check_function_bodies = off",
	"SELECT set_config('maintenance_work_mem', '256MB', true) WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < 256 << 20",
}

// misjudgedError says that a step has changed whether later ones are done, and which, if that is known.
type misjudgedError struct{ at []int }

func (misjudgedError) Error() string { return "the steps must be asked one by one" }

// cut begins a piece at each of those steps.
func (e misjudgedError) cut(steps []drivers.Step) (pieces [][]drivers.Step) {
	start := 0
	for _, at := range e.at {
		pieces, start = append(pieces, steps[start:at]), at
	}
	return append(pieces, steps[start:])
}

func (s *session) Build(ctx context.Context, steps []drivers.Step) error {
	var unsent [][]drivers.Step
	for some := range slices.Chunk(steps, stepsInTransaction) {
		s.spent = s.spent || slices.ContainsFunc(some, func(step drivers.Step) bool { return step.Object.Kind != "" })
		if !slices.ContainsFunc(some, func(step drivers.Step) bool { return step.Done != "" || step.Proves() }) {
			unsent = append(unsent, some)
			continue
		}
		err := s.send(ctx, unsent)
		if unsent = nil; err == nil {
			err = s.build(ctx, some)
		}
		if misjudged, _ := errors.AsType[misjudgedError](err); misjudged.at != nil {
			err = s.build(ctx, misjudged.cut(some)...)
		}
		if _, misjudged := errors.AsType[misjudgedError](err); misjudged {
			err = s.build(ctx, slices.Collect(slices.Chunk(some, 1))...)
		}
		if err != nil {
			return err
		}
	}
	return s.send(ctx, unsent)
}

// send runs transactions of steps that need no answer, all in one round trip.
func (s *session) send(ctx context.Context, transactions [][]drivers.Step) error {
	var texts []string
	var origins []*drivers.Step
	for _, steps := range transactions {
		texts = append(texts, buildSettings...)
		for i := range steps {
			if texts = append(texts, steps[i].SQL...); i == len(steps)-1 {
				texts = append(texts, "COMMIT")
			}
			origins = append(origins, slices.Repeat([]*drivers.Step{&steps[i]}, len(texts)-len(origins))...)
		}
	}
	t := &tx{session: s, begun: true}
	if passed, err := t.flush(ctx, postgresconn.Statements(texts...)...); err != nil && origins != nil {
		_ = t.Rollback(ctx) // a connection that cannot is closed by its pool
		return stepError(*origins[passed], err)
	}
	return nil
}

// build runs steps in one transaction. It asks of a whole piece at once whether they are done.
func (s *session) build(ctx context.Context, pieces ...[]drivers.Step) (err error) {
	t := &tx{session: s, begun: true, held: postgresconn.Statements(buildSettings...)}
	for _, some := range pieces {
		if err = t.build(ctx, some); err != nil {
			_ = t.Rollback(ctx) // a connection that cannot is closed by its pool
			return err
		}
	}
	_, err = t.flush(ctx, postgresconn.Statement{SQL: "COMMIT"})
	return postgresconn.Classify(err)
}

// asking returns the statements that tell whether a step is done. It may compare names as the catalog's reader printed them.
func asking(step drivers.Step, answer *pgconn.Result) []postgresconn.Statement {
	return []postgresconn.Statement{{SQL: "SET LOCAL search_path = ''"}, {SQL: step.Done, Read: postgresconn.Into(answer)}, {SQL: postgresconn.UserPath}}
}

// build asks which steps are done, and sends the others. Among several, it asks of each again at its turn.
func (t *tx) build(ctx context.Context, steps []drivers.Step) error {
	before, again := make([]pgconn.Result, len(steps)), make([]pgconn.Result, len(steps))
	var statements []postgresconn.Statement
	for i, step := range steps {
		if step.Done != "" {
			statements = append(statements, asking(step, &before[i])...)
		}
	}
	if statements != nil {
		if _, err := t.flush(ctx, statements...); err != nil && len(steps) > 1 && !t.conn.IsClosed() {
			return misjudgedError{}
		} else if err != nil {
			return stepError(steps[0], err)
		}
	}
	done := func(answer pgconn.Result) bool { return answer.CommandTag.RowsAffected() > 0 }
	var origins []int
	proofs := make([]pgconn.Result, len(steps))
	statements = nil
	for i, step := range steps {
		if step.Done != "" && statements != nil {
			statements = append(statements, asking(step, &again[i])...)
		} else {
			again[i] = before[i]
		}
		switch {
		case done(before[i]):
		case step.Proves():
			statements = append(statements, postgresconn.Statement{SQL: step.Violation, Read: postgresconn.Into(&proofs[i])})
		default:
			// The extended protocol takes one statement, whatever a name or an expression holds.
			statements = append(statements, postgresconn.Statements(step.SQL...)...)
		}
		origins = append(origins, slices.Repeat([]int{i}, len(statements)-len(origins))...)
	}
	if len(statements) == 0 {
		return nil
	}
	passed, err := t.flush(ctx, statements...)
	last := origins[min(passed, len(origins)-1)]
	var misjudged []int
	for i, step := range steps[:last+1] {
		switch {
		case done(again[i]) != done(before[i]) && !t.conn.IsClosed():
			misjudged = append(misjudged, i)
		case len(proofs[i].Rows) > 0 && misjudged == nil:
			return step.Broken(string(slices.Concat(proofs[i].Rows[0]...))) // it may select no column
		}
	}
	if misjudged != nil {
		return misjudgedError{misjudged}
	}
	if err != nil {
		return stepError(steps[last], err)
	}
	return nil
}

// avoidableCodes are the failures that a step's fallback is for: a row that breaks a foreign key or a check,
// an index entry that is too long, and a name that a function does not find.
var avoidableCodes = []string{"23503", "23514", "54000", "42P01", "42883", "42704"}

func stepError(step drivers.Step, err error) error {
	broken := strings.HasPrefix(postgresconn.Code(err), "23")
	avoidable := slices.Contains(avoidableCodes, postgresconn.Code(err))
	err = postgresconn.ClassifyFor(step.Table.String(), err)
	if refusal := drivers.AsRefusal(err); refusal != nil {
		if refusal.Conflict, refusal.Avoidable = broken, avoidable; !broken {
			refusal.Cause += " The step was: " + step.Label + "."
		}
	}
	return err
}
