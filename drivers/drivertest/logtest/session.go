package logtest

import (
	"context"
	"database/sql"
	"testing"

	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

// Session is an application's connection, which stays open between statements.
type Session struct {
	conn *sql.Conn
	t    testing.TB
}

// Connect opens a session until the test ends.
func Connect(t testing.TB, db *servers.DB) Session {
	t.Helper()
	pool, err := shop.Connect(db)
	Must(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	conn, err := pool.Conn(t.Context())
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return Session{conn, t}
}

// Try runs a statement.
func (s Session) Try(statement string) error {
	_, err := s.conn.ExecContext(context.Background(), statement)
	return err
}

// Run runs statements, and fails the test on an error.
func (s Session) Run(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		Must(s.t, s.Try(statement))
	}
}
