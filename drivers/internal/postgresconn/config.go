// Package postgresconn is how every part of penstock reaches PostgreSQL: addresses, pinned settings,
// identity, quoting and the meaning of errors. It decodes no value, so the verifier may use it too.
package postgresconn

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penstock-db/penstock/drivers"
)

const connectTimeout = 10 * time.Second

// pinned holds the settings that change how values are printed or parsed, which rows are seen, or
// how long our work may take. Sent at start-up, they outrank those of the role and the database.
var pinned = map[string]string{
	"array_nulls":                         "on",
	"bytea_output":                        "hex",
	"client_encoding":                     "UTF8",
	"client_min_messages":                 "warning",
	"datestyle":                           "ISO, YMD",
	"default_transaction_isolation":       "read committed",
	"extra_float_digits":                  "3",
	"idle_in_transaction_session_timeout": "0",
	"idle_session_timeout":                "0",
	"intervalstyle":                       "postgres",
	"jit":                                 "off",
	"lc_monetary":                         "C",
	"lock_timeout":                        "0",
	"quote_all_identifiers":               "off",
	"row_security":                        "off", // a policy that would hide rows is an error instead
	"search_path":                         "",
	"standard_conforming_strings":         "on",
	"statement_timeout":                   "0",
	"timezone":                            "UTC",
	"xmloption":                           "content",
}

// Parse turns a URL into a configuration with the pinned settings. As in libpq, the PG* variables
// and the password file fill in what it leaves out. The search path is empty: qualify every name.
// For a replication connection, copy the embedded pgconn.Config and add the parameter.
func Parse(address string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's own message quotes the address, and cannot always find the password in it.
		return nil, &drivers.Refusal{
			Cause: "The PostgreSQL address is not valid, or names a certificate file that cannot be read.",
			Remedy: "Write it as postgres://user:password@host:port/database?sslmode=require, " +
				"and percent-encode characters such as @ / # % in the password.",
		}
	}
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool {
		_, ours := pinned[strings.ToLower(name)]
		return ours
	})
	maps.Copy(config.RuntimeParams, pinned)
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "penstock"
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if Major(conn) < 17 {
			return nil
		}
		return conn.Exec(ctx, "SET transaction_timeout = 0").Close()
	}
	return config, nil
}

// Major is the server's major version.
func Major(conn *pgconn.PgConn) int {
	version := conn.ParameterStatus("server_version")
	rest := strings.TrimLeft(version, "0123456789")
	major, _ := strconv.Atoi(version[:len(version)-len(rest)])
	return major
}

// Identify describes the database that the connection reached. It works on a replication connection too.
func Identify(ctx context.Context, conn *pgconn.PgConn) (drivers.Server, error) {
	version, _, _ := strings.Cut(conn.ParameterStatus("server_version"), " ")
	if Major(conn) < 14 {
		return drivers.Server{}, &drivers.Refusal{
			Cause:  "The server is PostgreSQL " + version + ", and penstock needs 14 or later.",
			Remedy: "Upgrade the server first.",
		}
	}
	results, err := conn.Exec(ctx, `SELECT s.system_identifier, d.oid, d.datname
		FROM pg_control_system() s, pg_database d WHERE d.datname = current_database()`).ReadAll()
	if err != nil {
		return drivers.Server{}, Classify(err)
	}
	row := results[0].Rows[0]
	return drivers.Server{
		Driver:   "postgres",
		Dialect:  drivers.Postgres,
		Version:  version,
		Database: string(row[2]),
		Identity: "postgres:" + string(row[0]) + "/" + string(row[1]),
	}, nil
}

// Confirm refuses a connection that reached another database than the one described.
func Confirm(ctx context.Context, conn *pgconn.PgConn, want drivers.Server) error {
	got, err := Identify(ctx, conn)
	if err != nil || got.Identity == want.Identity {
		return err
	}
	return &drivers.Refusal{
		Cause:  "Another server or database now answers at the address of " + want.Database + ".",
		Remedy: "Point the address at the first one again, or start a new migration.",
	}
}
