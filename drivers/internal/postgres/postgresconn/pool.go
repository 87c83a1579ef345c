package postgresconn

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/silence"
)

// The callers bound how many connections they use; the pool never makes one of them wait.
const mostConnections = 1024

// Pool holds connections to one database, and refuses any other that later answers at its address.
// It is safe for concurrent use.
type Pool struct {
	pool        *pgxpool.Pool
	replication *pgconn.Config
	passwords   drivers.Passwords
	pooled      bool
	// followed holds the connections to one timeline too.
	followed bool
	replica  bool

	mutex  sync.Mutex
	server drivers.Server
}

// Open connects, so that a bad address fails now. Each new connection gets the pinned settings, and
// runs the setup statements. The search path is empty: qualify every name.
func Open(ctx context.Context, endpoint drivers.Endpoint, setup ...string) (*Pool, error) {
	address, err := translate(endpoint.Address)
	if err != nil {
		return nil, err
	}
	config, err := parse(address.address)
	if err != nil {
		return nil, err
	}
	p := &Pool{passwords: endpoint.Passwords, followed: endpoint.Followed}
	if p.server.Links.SQL, err = p.probe(ctx, &config.Config, endpoint.TLS.SQL); err != nil {
		return nil, p.classify(err)
	}
	p.watch(&config.Config, setup)
	options, err := pgxpool.ParseConfig("")
	if err != nil {
		return nil, err
	}
	if len(address.path) > 0 {
		p.server.Schema = address.path[0]
	}
	if address.only {
		p.server.Only = drivers.NewDatabases(address.path...)
	}
	// To prepare a query takes a round trip, and keeps a plan that was made for another number of tables.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	options.ConnConfig = config
	options.MaxConns = mostConnections
	options.MaxConnIdleTime = time.Minute
	if p.pooled {
		options.MaxConnIdleTime, options.HealthCheckPeriod = pooledIdle, pooledIdle
	}
	options.BeforeConnect = func(ctx context.Context, config *pgx.ConnConfig) error { return p.login(ctx, &config.Config) }
	options.AfterConnect = p.recognize
	options.ShouldPing = func(_ context.Context, idle pgxpool.ShouldPingParams) bool {
		return idle.IdleDuration > time.Second && !suspect(idle.Conn)
	}
	options.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) { return !suspect(conn), nil }
	if p.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), options); err != nil {
		return nil, err
	}
	conn, err := p.Acquire(ctx)
	if err != nil {
		p.pool.Close()
		return nil, err
	}
	conn.Release()
	p.replica = endpoint.Replica
	return p, nil
}

func suspect(conn *pgx.Conn) bool { return silence.Under(conn.PgConn().Conn()).Suspect() }

func (p *Pool) recognize(ctx context.Context, conn *pgx.Conn) error {
	if known := p.Server(); known.Identity != "" {
		return Confirm(ctx, conn.PgConn(), known)
	}
	server, err := Identify(ctx, conn.PgConn())
	if err == nil && p.followed {
		server, err = onTimeline(ctx, conn.PgConn(), server)
	}
	if err == nil {
		server.Service, err = findService(ctx, conn)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	server.Links, server.Schema, server.Only = p.server.Links, p.server.Schema, p.server.Only
	p.server = server
	return err
}

// Server describes the database.
func (p *Pool) Server() drivers.Server {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.server
}

// Replication makes a replication connection; its error is classified. Confirm that connection.
func (p *Pool) Replication(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := p.connect(ctx, p.replication)
	return conn, p.classify(err)
}

func (p *Pool) classify(err error) error { return drivers.DeniedOnce(p.passwords, Classify(err)) }

// Acquire takes a connection; its error is classified. Releasing one that is busy or in a transaction closes it.
func (p *Pool) Acquire(ctx context.Context) (*pgxpool.Conn, error) {
	conn, err := p.pool.Acquire(ctx)
	if err == nil && p.replica {
		if err = passGate(ctx, conn.Conn()); err != nil {
			conn.Release()
			conn = nil
		}
	}
	return conn, p.classify(err)
}

// With lends a connection, and classifies the error.
func (p *Pool) With(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return Classify(use(conn.Conn()))
}

// Texts returns the one column of a query's rows.
func Texts(ctx context.Context, conn *pgx.Conn, query string, args ...any) ([]string, error) {
	rows, _ := conn.Query(ctx, query, args...) // CollectRows returns its error
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return found, Classify(err)
}

// Connect makes a connection outside the pool, for work that changes a session's state. The caller closes it.
func (p *Pool) Connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return conn.Hijack(), nil
}

// Close waits until the acquired connections are released, and closes them all.
func (p *Pool) Close() error {
	p.pool.Close()
	return nil
}
