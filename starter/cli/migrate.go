package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/penstock-db/penstock/activities"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/starter"
	"github.com/penstock-db/penstock/starter/cli/local"
)

// run is how a migration is run in the foreground.
type run struct {
	// replay is set if the command is `replay`.
	replay         *spec.Replay
	detach, asJSON bool
}

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "migrate [SPEC.yaml] --source S --target T",
		Short: "Copy a database and verify it; with --follow, keep it in step until a cutover",
		Long: `Copy a database and verify it; with --follow, keep it in step until a cutover.

The same command again resumes, and replays what was parked. Ctrl-C stops the process, not the migration.
It exits 0 when done, 1 when refused, blocked, aborted or unequal, and 2 when unverified.`,
	}
	var how run
	flags := addSpecFlags(command)
	id := command.Flags().String("id", "", "the migration's ID (default: derived from the source and the target)")
	command.Flags().BoolVar(&how.detach, "detach", false, "start it on the cluster's workers, print its ID and return")
	command.Flags().BoolVar(&how.asJSON, "json", false, "print the report as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := flags.read(args)
		if err != nil {
			return err
		}
		j, err := a.machine.NewJob(*id, s)
		if err != nil {
			return err
		}
		if how.detach && !j.Shared {
			return local.BadUsage(errors.New("--detach needs a Temporal cluster (TEMPORAL_ADDRESS) and the names of its workers' connections; " +
				"otherwise the migration runs in this process"))
		}
		return a.migrate(command.Context(), j, how)
	}
	return command
}

func (a *app) migrate(ctx context.Context, j *local.Job, how run) error {
	s, err := a.machine.Open(ctx, j, func(core *activities.Activities, job activities.Job) error {
		if how.replay != nil {
			if err := core.Replay(ctx, job, *how.replay); drivers.IsTransient(err) {
				return errors.New(err.Error()) // to go on without it would lose the request
			} else if err != nil {
				return err
			}
		}
		return core.Admit(ctx, job)
	})
	if err != nil {
		return err
	}
	defer s.Close()
	began := time.Now()
	started, err := a.begin(ctx, s)
	if err != nil {
		return err
	}
	if how.detach {
		a.printf("%s\n", j.ID)
		return nil
	}
	status, err := a.watch(ctx, s)
	if err == nil && !started && status.Phase == spec.PhaseDone && status.Verify != nil && status.Verify.Began.Before(began) &&
		(!j.Spec.Live() || status.Ended.Before(began)) {
		// The verdict is older than this command. A new run compares again, or says that it may not.
		if _, err = s.Client.Start(ctx, s.Job.ID, s.Job.Spec); err == nil {
			status, err = a.watch(ctx, s)
		}
	}
	if err != nil {
		return err
	}
	if err := s.Keep(status); err != nil {
		return err
	}
	if err := a.printStatus(status, how.asJSON); err != nil {
		return err
	}
	return exit(outcome(status))
}

// begin starts the workflow or, if it is running, has it replay what was parked under the current spec.
func (a *app) begin(ctx context.Context, s *local.Session) (started bool, err error) {
	if err := s.Record(); err != nil {
		return false, err
	}
	started, err = s.Client.Start(ctx, s.Job.ID, s.Job.Spec)
	if err != nil {
		return false, err
	}
	a.screen.say("Migration %s", s.Job.ID)
	if s.Page() != "" {
		a.screen.say("Web UI: %s", s.Page())
	}
	if err := s.Announce(); err != nil || started {
		return started, err
	}
	err = s.Client.Replay(ctx, s.Job.ID, spec.Replay{Spec: &s.Job.Spec})
	if running, _ := s.Client.Running(ctx, s.Job.ID); !running {
		err = nil // it ended meanwhile, and its result says how
	}
	return false, err
}

// watch shows progress until the migration ends or is blocked, and returns its status then.
func (a *app) watch(ctx context.Context, s *local.Session) (spec.Status, error) {
	o := s.Observer
	start := time.Now()
	var result spec.Status
	var failure error
	running, ended := context.WithCancel(ctx)
	defer ended()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer ended()
		result, failure = awaitResult(running, s.Client.Result, s.Job.ID)
	}()
	shown := newProgress(a.screen)
	for wait, busy := refresh, start; ; {
		select {
		case <-done:
			if failed, ok := errors.AsType[*starter.FailedError](failure); ok {
				return result, a.explainFailure(ctx, o, failed, start)
			} else if _, aborted := errors.AsType[*starter.StoppedError](failure); failure != nil && !aborted {
				return result, failure
			}
			return o.Detail(ctx, result), nil
		case <-time.After(wait):
		}
		seen, live, err := o.Status(running)
		if state := seen.State(); state != string(spec.PhaseFollowing) && state != string(spec.PhaseFollowingBack) {
			busy = time.Now()
		}
		wait = afterReading(len(seen.Tables), time.Since(busy))
		if running.Err() != nil {
			continue
		}
		shown.waiting(!live && s.Job.Shared, s.Job.Queue())
		if err != nil {
			continue
		}
		// A cutover that is blocked holds the fence, and frees it by itself: this process must stay for that.
		blocked := live && seen.Blocked != "" && !seen.Phase.HandsOver() && !seen.Phase.Ended()
		if blocked && (s.Job.Shared || !seen.LogGuarded) {
			return seen, nil
		}
		if shown.update(seen, time.Now()); blocked {
			limit := map[bool]string{false: "--max-log-held", true: "--reverse-log-held"}[seen.Phase.Back()]
			shown.once("guarding "+seen.Blocked, fmt.Sprintf("This process stays, since nothing else would hold the %s's log to %s.\n"+
				"See more with `penstock status %s`, and go on with `penstock replay %[3]s`. To change a flag, interrupt it and run it again.", seen.Live(), limit, seen.ID))
		}
		_ = s.Keep(seen) // a full disk here must not end the migration; the last save reports it
	}
}

// awaitResult outlasts a Temporal that is away for a while.
func awaitResult[T any](ctx context.Context, result func(context.Context, string) (T, error), id string) (T, error) {
	for ; ; time.Sleep(time.Second) {
		if found, err := result(ctx, id); ctx.Err() != nil || !starter.IsUnreachable(err) {
			return found, err
		}
	}
}

// explainFailure prints what a comparison that has ended the workflow found, which only the ledger has in full.
func (a *app) explainFailure(ctx context.Context, o local.Observer, failed *starter.FailedError, start time.Time) error {
	if status, err := o.Ledger(ctx); err == nil && verdict(status.Verify) != exitOK && status.Verify.Began.After(start.Add(-time.Minute)) {
		a.screen.say("%s", verifyReport(*status.Verify, false))
	}
	if failed.Kind == activities.Unverified {
		return &exitError{code: exitUnverified, err: failed}
	}
	return failed
}
