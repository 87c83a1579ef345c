// Package activities wraps penstock's core for Temporal: it opens connections, heartbeats, and
// decides which errors are retried. Commands that need no Temporal call it directly.
// It is not a stable interface; use the packages starter and worker.
package activities

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/revise"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Connection is a database that a worker knows.
type Connection struct {
	Engine drivers.Engine
	// Address may hold a password.
	Address string
	// Passwords is nil unless the connection has a password_command.
	Passwords drivers.Passwords
}

// Config is what a worker gives its activities.
type Config struct {
	// Resolve finds a connection by its name. driver is the spec's choice, or empty.
	Resolve func(name, driver string) (Connection, error)
	// Names are those of the connections, in order.
	Names []string
	// Secret is the redaction key.
	Secret []byte
	// StateDir holds the details of a comparison that has no ledger.
	StateDir string
	Log      *zap.Logger
	// MaxConnections bounds the chunks that this worker copies at once from or to one database. Zero is no bound.
	MaxConnections int
	Hooks          Hooks
}

// Activities holds a worker's connections. It is safe for concurrent use.
type Activities struct {
	config    Config
	sources   pool[drivers.Source]
	targets   pool[drivers.Target]
	verifiers pool[drivers.Verifier]
	records   ledger.Cache
	// admitted is the plan of the last new migration that was admitted, until a run takes it.
	admitted atomic.Pointer[revise.Draft]

	mutex sync.Mutex
	slots map[string]chan struct{}
	// replaced holds, by connection, when another server was last met at its address or at its partner's.
	replaced map[string]time.Time
	// specs holds the stored spec that each migration last worked from.
	specs map[string]storedSpec
	// throttles are by the source's name, and the migration with its limits.
	throttles map[[2]string]*throttled
}

// New connects to nothing yet.
func New(config Config) *Activities {
	if config.Log == nil {
		config.Log = zap.NewNop()
	}
	return &Activities{
		config: config, slots: map[string]chan struct{}{}, replaced: map[string]time.Time{},
		specs: map[string]storedSpec{}, throttles: map[[2]string]*throttled{},
	}
}

// Close closes every connection.
func (a *Activities) Close() {
	a.sources.close()
	a.targets.close()
	a.verifiers.close()
}

// With is a Job and an activity's own input.
type With[T any] struct {
	Job   Job `json:"job"`
	Input T   `json:"input"`
}

// None is the input or the result of an activity that has none.
type None struct{}

// Step is the name of an activity that takes an In and returns an Out.
type Step[In, Out any] string

// Register adds every activity to a worker.
func (a *Activities) Register(r worker.ActivityRegistry) {
	a.registerSteps(r)
	a.registerControl(r)
	a.registerOperator(r)
	a.registerCutover(r)
	a.registerDryRun(r)
	a.registerSlot(r)
	a.registerReverse(r)
	a.registerVerify(r)
	register(a, r, RehearseQueries, a.rehearseQueries)
}

// register makes run the activity of the step.
func register[In, Out any](a *Activities, r worker.ActivityRegistry, step Step[In, Out], run handler[In, Out]) {
	r.RegisterActivityWithOptions(func(ctx context.Context, with With[In]) (out Out, err error) {
		defer func() {
			// Temporal would retry a panic for ever, and the status would show nothing.
			if cause := recover(); cause != nil {
				a.config.Log.Error("a step has panicked", zap.String("migration", with.Job.ID), zap.Stack("stack"))
				err = temporal.NewNonRetryableApplicationError(fmt.Sprintf("penstock has a fault (%T in %s). Please report it, with the log.", cause, step), Refused, nil)
			}
		}()
		if with.Job = with.Job.named().inLeg(); string(step) != spec.ActivityProgress { // which has heartbeats of its own
			defer a.heartbeat(ctx, with.Job)()
		}
		out, err = run(ctx, with.Job, with.Input)
		return out, a.classify(ctx, with.Job, err)
	}, activity.RegisterOptions{Name: string(step)})
}

// opener opens a job's migration, and handler is the body of an activity.
type (
	opener               = func(context.Context, Job) (*migration.Migration, error)
	handler[In, Out any] = func(context.Context, Job, In) (Out, error)
)

// opened wraps a step of the core, which takes the opened migration.
func opened[In, Out any](open opener, run func(context.Context, *migration.Migration, In) (Out, error)) handler[In, Out] {
	return func(ctx context.Context, job Job, input In) (out Out, err error) {
		m, err := open(ctx, job)
		if err != nil {
			return out, err
		}
		return run(ctx, m, input)
	}
}

// stepWith is opened for a step with no result, and step for one with no input either.
func stepWith[In any](open opener, run func(context.Context, *migration.Migration, In) error) handler[In, None] {
	return opened(open, func(ctx context.Context, m *migration.Migration, input In) (None, error) {
		return None{}, run(ctx, m, input)
	})
}

func step(open opener, run func(context.Context, *migration.Migration) error) handler[None, None] {
	return stepWith(open, func(ctx context.Context, m *migration.Migration, _ None) error { return run(ctx, m) })
}

func metrics(ctx context.Context, id string) client.MetricsHandler {
	return activity.GetMetricsHandler(ctx).WithTags(map[string]string{"migration": id})
}
