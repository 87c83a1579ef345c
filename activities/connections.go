package activities

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// unresolvedError is a connection or a driver that the worker does not know.
type unresolvedError struct{ error }

func (e unresolvedError) Unwrap() error { return e.error }

// resolve gives the endpoint its address.
func (a *Activities) resolve(end End, endpoint drivers.Endpoint) (drivers.Engine, poolKey, time.Time, error) {
	connection, err := a.config.Resolve(end.Name, end.Driver)
	if err != nil {
		err = unresolvedError{err}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	endpoint.Address, endpoint.Passwords, endpoint.Home = connection.Address, connection.Passwords, end.Home
	return connection.Engine, poolKey{connection.Engine.Name, endpoint}, a.replaced[end.Name], err
}

// forget has the next job that names no server open its ends anew.
func (a *Activities) forget(job Job) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.replaced[job.Source.Name], a.replaced[job.Target.Name] = time.Now(), time.Now()
}

func sourceEndpoint(s spec.Spec) drivers.Endpoint {
	return drivers.Endpoint{Databases: drivers.NewDatabases(s.SourceDatabase...), Files: fileOptions(s), Followed: s.Live()}
}

func fileOptions(s spec.Spec) drivers.FileOptions {
	return drivers.FileOptions{
		Encoding: s.Encoding, Delimiter: s.Delimiter, Header: s.HeaderLine,
		DateOrder: s.DateOrder, Decimal: s.DecimalMark, TimeZone: s.SourceTimeZone,
		Null: s.NullText, Quote: s.Quote, LostColumns: s.LostColumns,
		Dialect: s.Dialect, Columns: strings.Join(s.ColumnNames(), ","), NoHeader: s.NoHeader, KeepEmptyRows: s.KeepEmptyRows,
		AcceptChunkGaps: s.AcceptChunkGaps, AcceptRoundedFloats: s.AcceptRoundedFloats, Redacted: len(s.Redact) > 0,
	}
}

func (a *Activities) openSource(ctx context.Context, end End, s spec.Spec) (drivers.Source, error) {
	engine, key, since, err := a.resolve(end, sourceEndpoint(s))
	if err != nil {
		return nil, err
	}
	source, err := a.sources.get(ctx, key, end, since, engine.OpenSource, drivers.Source.Server)
	return source, unopened("source", err)
}

func (a *Activities) openTarget(ctx context.Context, end End) (drivers.Target, error) {
	engine, key, since, err := a.resolve(end, drivers.Endpoint{})
	if err != nil {
		return nil, err
	}
	if engine.OpenTarget == nil {
		return nil, &drivers.Refusal{Cause: "The driver " + engine.Name + " reads files, and cannot be a target.", Remedy: "Give --target the URL of a database."}
	}
	target, err := a.targets.get(ctx, key, end, since, engine.OpenTarget, drivers.Target.Server)
	return target, unopened("target", err)
}

// unopened says which end an error is about. Both may be on one server.
func unopened(end string, err error) error {
	if refusal := drivers.AsRefusal(err); refusal != nil && refusal.Table == "" {
		named := *refusal
		named.Cause = "The " + end + " cannot be opened. " + refusal.Cause
		if drivers.IsTransient(err) {
			return drivers.Transient(&named)
		}
		return &named
	}
	if drivers.IsTransient(err) {
		return fmt.Errorf("The %s cannot be opened. %w", end, err) //nolint:staticcheck // it is a message for people
	}
	return err
}

// source opens the source alone, for when the target may be down. Only a followed server is ever opened so.
func (a *Activities) source(ctx context.Context, job Job) (drivers.Source, error) {
	s, _ := a.knownSpec(job)
	s.SourceDatabase, s.Follow = job.Databases, true
	return a.openSource(ctx, job.Source, s)
}

// target opens the target. A job with no plan first learns from the ledger what TLS its ends need. That
// connection may be plain: it has sent no password in the clear, and it reads nothing else.
func (a *Activities) target(ctx context.Context, job *Job) (drivers.Target, error) {
	target, err := a.openTarget(ctx, job.Target)
	if err != nil || job.Target.Server != "" || job.from != nil {
		return target, err
	}
	needed, err := ledger.New(target, job.ID).TLS(ctx)
	// An account that may not read the ledger can run a comparison, but no migration.
	if err != nil && migration.Permanent(ctx, err) == nil {
		return nil, err
	}
	job.Source.TLS, job.Target.TLS = needed.Source, needed.Target
	return a.openTarget(ctx, job.Target)
}

// ledger returns the migration's ledger, or nil if it has yet to write one.
func (a *Activities) ledger(ctx context.Context, job Job) (*ledger.Ledger, error) {
	target, err := a.target(ctx, &job)
	if err != nil {
		return nil, err
	}
	l := migration.Ledger(target, job.ID, job.from != nil).Keeping(&a.records)
	if _, found, err := l.Head(ctx); err != nil || !found {
		return nil, err
	}
	return l, nil
}

// open opens both ends.
func (a *Activities) open(ctx context.Context, job Job) (m *migration.Migration, err error) {
	if m, err = a.openHalf(ctx, &job); err != nil {
		return nil, err
	}
	if m.Source, err = a.openSource(ctx, job.Source, m.Spec); err == nil && job.Spec != nil {
		err = placeByAddress(ctx, m)
	}
	return m, err
}

// openHalf opens all but the source.
func (a *Activities) openHalf(ctx context.Context, job *Job) (m *migration.Migration, err error) {
	m = &migration.Migration{ID: job.ID, Secret: a.config.Secret, Planned: job.Planned, Replica: a.openReplica, Back: job.from != nil}
	m.OpenReadFrom = func(ctx context.Context, check func(drivers.Source) error) (drivers.Source, error) {
		return a.openReadFrom(ctx, m, check)
	}
	m.OpenSeed = func(ctx context.Context) (drivers.Source, error) { return a.openSeed(ctx, m) }
	if m.Target, err = a.target(ctx, job); err != nil {
		return nil, err
	}
	m.Hooks, m.BackHooks = a.hooks(*job), a.hooks(job.forward().exchanged(nil))
	m.Ledger, m.Exchange = migration.Ledger(m.Target, job.ID, m.Back).Keeping(&a.records), a.exchange(*job)
	m.Spec, err = a.spec(ctx, *job, m.Ledger)
	return m, err
}

// openBegun is open for a command that ends a migration.
func (a *Activities) openBegun(ctx context.Context, job Job) (*migration.Migration, error) {
	job, err := a.asBegun(ctx, job)
	if err != nil {
		return nil, err
	}
	return a.open(ctx, job)
}

// asBegun gives a job the spec that its migration ran with, whichever databases and tables the job names.
func (a *Activities) asBegun(ctx context.Context, job Job) (Job, error) {
	l, err := a.ledger(ctx, job)
	if l == nil {
		return job, err
	}
	// A ledger whose first plan was cut short has no spec, and has put nothing on the source.
	begun, err := l.Spec(ctx)
	if drivers.IsTransient(err) {
		return job, err
	} else if err == nil {
		job.Spec, job.Databases = &begun, begun.SourceDatabase
	}
	return job, nil
}

// openVerifier opens the verifier's own connections to a server of the copy's, with TLS wherever the copy has it.
func (a *Activities) openVerifier(ctx context.Context, end End, endpoint drivers.Endpoint, like drivers.Server) (drivers.Verifier, error) {
	engine, key, since, err := a.resolve(end, endpoint)
	if err != nil {
		return nil, err
	}
	end.Server, end.TLS = serverOf(like), drivers.TLS{SQL: like.Links.SQL.TLS}
	return a.verifiers.get(ctx, key, end, since, engine.OpenVerifier, func(v drivers.Verifier) drivers.Server {
		if queries := v.Queries(); queries != nil {
			return queries.Server()
		}
		return like
	})
}

// openAll also opens the verifier's own connections.
func (a *Activities) openAll(ctx context.Context, job Job) (*migration.Migration, error) {
	m, err := a.open(ctx, job)
	if err != nil {
		return nil, err
	}
	m.Pair.Secret, m.Unthrottled = m.Secret, func(ctx context.Context) error { return a.unthrottled(ctx, job, m) }
	if m.Pair.Source, err = a.openVerifier(ctx, job.Source, sourceEndpoint(m.Spec), m.Source.Server()); err == nil {
		m.Pair.Target, err = a.openVerifier(ctx, job.Target, drivers.Endpoint{}, m.Target.Server())
	}
	return m, err
}

// connectAhead makes, beside other work, connections that the next steps will want, since each takes several round trips.
// Those steps meet any error again. The result waits for the end.
func (a *Activities) connectAhead(ctx context.Context, job Job, m *migration.Migration) (wait func()) {
	var group sync.WaitGroup
	group.Go(func() { _, _ = a.openVerifier(ctx, job.Target, drivers.Endpoint{}, m.Target.Server()) })
	group.Go(func() {
		// A writer keeps its own while the ledger is read on another.
		for range 2 {
			if session, err := m.Target.Connect(ctx); err == nil {
				defer session.Close() //nolint:errcheck // it has done nothing
			}
		}
	})
	if !m.Source.Capabilities().Files {
		group.Go(func() { _, _ = a.openVerifier(ctx, job.Source, sourceEndpoint(m.Spec), m.Source.Server()) })
	}
	return group.Wait
}

// admit waits until the worker's limit leaves room on both databases.
func (a *Activities) admit(ctx context.Context, job Job) (release func(), err error) {
	var held []chan struct{}
	release = func() {
		for _, slots := range held {
			<-slots
		}
	}
	if a.config.MaxConnections == 0 {
		return release, nil
	}
	// One order for all keeps two migrations in opposite directions from waiting for each other.
	for _, name := range slices.Compact(slices.Sorted(slices.Values([]string{job.Source.Name, job.Target.Name}))) {
		a.mutex.Lock()
		if a.slots[name] == nil {
			a.slots[name] = make(chan struct{}, a.config.MaxConnections)
		}
		slots := a.slots[name]
		a.mutex.Unlock()
		select {
		case slots <- struct{}{}:
			held = append(held, slots)
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
	}
	return release, nil
}
