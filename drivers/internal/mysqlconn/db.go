package mysqlconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/penstock-db/penstock/drivers"
)

// Mode is the sql_mode of every connection. It leaves out whatever changes how literals, names
// and CHAR values are read, and lets in every date that a MySQL server can hold.
const Mode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// DB is a pool of connections to one database. Each talks utf8mb4, is in UTC, commits by itself
// and has Mode. A connection that reaches another server fails with a Refusal.
//
// Arguments are interpolated by the client, so a query with arguments holds no other question
// mark. Errors from the embedded pool are raw: pass them through Classify.
type DB struct {
	*sql.DB
	// Config is settled: its TLS is nil just when the connections are plain.
	Config Config
	Server drivers.Server
	// Vitess says that the server is a vtgate.
	Vitess bool
}

// Open connects to an address, or fails within its timeout.
func Open(ctx context.Context, address string) (*DB, error) {
	config, err := Parse(address)
	if err != nil {
		return nil, err
	}
	return config.Open(ctx)
}

// Open connects, or fails within the timeout.
func (c Config) Open(ctx context.Context) (*DB, error) {
	db := &DB{Config: c}
	err := db.identify(ctx)
	if errors.Is(err, mysql.ErrNoTLS) && c.TLSOptional {
		db.Config.TLS = nil
		err = db.identify(ctx)
	}
	if err != nil {
		return nil, c.Explain(ctx, err)
	}
	db.DB = sql.OpenDB(connector{db})
	db.SetMaxIdleConns(16)
	db.SetConnMaxIdleTime(time.Minute)
	return db, nil
}

// Setup returns the statement that gives a connection its settings.
func (db *DB) Setup() string {
	settings := []string{}
	for _, name := range slices.Sorted(maps.Keys(db.Config.Variables)) {
		settings = append(settings, name+" = "+db.Config.Variables[name])
	}
	// Ours come last, so they win.
	settings = append(settings, "time_zone = '+00:00'", "sql_mode = '"+Mode+"'", "autocommit = 1")
	if !db.Vitess {
		settings = append(settings, "NAMES utf8mb4", "sql_select_limit = 18446744073709551615",
			"sql_auto_is_null = 0", "sql_safe_updates = 0", "sql_big_selects = 1", "sql_quote_show_create = 1")
	}
	return "SET " + strings.Join(settings, ", ")
}

func (c Config) dial(ctx context.Context) (driver.Conn, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.TLS = c.Net, c.Addr, c.TLS
	config.User, config.Passwd, config.DBName = c.User, c.Password, c.Database
	config.AllowCleartextPasswords = c.Cleartext
	config.InterpolateParams = true
	config.MaxAllowedPacket = 1 << 30
	config.Logger = &mysql.NopLogger{}
	dialer, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return dialer.Connect(ctx)
}

type connector struct{ db *DB }

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(parent context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(parent, c.db.Config.Timeout)
	defer cancel()
	conn, err := c.db.Config.dial(ctx)
	if err != nil {
		return nil, c.db.Config.Explain(parent, err)
	}
	if err := c.db.Prepare(func(query string) (string, error) { return queryText(ctx, conn, query) }); err != nil {
		_ = conn.Close()
		return nil, c.db.Config.Explain(parent, err)
	}
	return conn, nil
}
