package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/starter"
	"github.com/penstock-db/penstock/worker/embedded"
)

func (a *app) abortCommand() *cobra.Command {
	command := &cobra.Command{Use: "abort ID", Short: "Give a migration up, and leave its source as it was found"}
	ends := addEndFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		m, err := a.locate(command.Context(), args, ends, true)
		if err != nil {
			return err
		}
		defer m.close()
		if err := m.abort(command.Context()); err != nil {
			return err
		}
		a.printf("%s is aborted. The source is as it was found; what was copied stays on the target.\n", m.id)
		return nil
	}
	return command
}

func (m *migration) abort(ctx context.Context) error {
	if m.client != nil {
		err := m.steer(ctx, func(ctx context.Context) error { return m.client.Abort(ctx, m.id) })
		if _, refused := errors.AsType[*starter.FailedError](err); err == nil || refused {
			return err
		}
		// The workflow or its process has ended, perhaps by this very abort, or in the middle of it.
		if m.doors == nil {
			if status, _, _ := m.status(ctx); status.Phase == spec.PhaseAborted {
				return nil
			}
			return err
		}
	}
	release, err := m.hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := m.doors.Abort(ctx, m.id, m.spec); err != nil {
		return err
	}
	return m.dropWorkflow(ctx)
}

// dropWorkflow ends a workflow that waits for its process, since the ledger has moved on without it.
func (m *migration) dropWorkflow(ctx context.Context) error {
	switch {
	case m.client == nil && m.temporal != nil:
		if err := starter.Explain(m.temporal.TerminateWorkflow(ctx, m.id, "", "aborted from the ledger")); !errors.Is(err, starter.ErrNotRunning) {
			return err
		}
	case m.locked:
		return embedded.Forget(string(m.folder))
	}
	return nil
}
