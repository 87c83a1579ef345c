package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) cleanupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cleanup ID",
		Short: "Remove a migration's slot, publication and working tables; with --unfence, lift its fence",
	}
	ends := addEndFlags(command)
	unfence := command.Flags().Bool("unfence", false, "let the source of a finished migration take writes again")
	command.RunE = func(command *cobra.Command, args []string) error {
		m, err := a.locate(command.Context(), args, ends, true)
		if err != nil {
			return err
		}
		defer m.close()
		if err := m.cleanup(command.Context(), *unfence); err != nil {
			return err
		}
		a.printf("%s is cleaned up.\n", m.id)
		if *unfence {
			a.screen.say("Warning: the source takes writes again. From now on the two sides diverge, and nothing carries a change either way.")
		}
		return nil
	}
	return command
}

func (m *migration) cleanup(ctx context.Context, unfence bool) error {
	release, err := m.hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	return m.doors.Cleanup(ctx, m.id, m.spec, unfence)
}
