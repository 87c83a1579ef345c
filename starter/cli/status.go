package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/starter"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status ID", Short: "Show how a migration stands"}
	ends := addEndFlags(command)
	asJSON := command.Flags().Bool("json", false, "print JSON; with --watch, one line for each look")
	watch := command.Flags().Bool("watch", false, "keep showing it until it ends, is blocked or stops running")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		m, err := a.locate(ctx, args, ends, *watch)
		if err != nil {
			return err
		}
		defer m.close()
		if ends.Source != "" {
			m.folder = "" // the ledger was asked for
		}
		for shown := newProgress(a.screen); ; {
			seen, running, err := m.status(ctx)
			if err != nil {
				return err
			}
			if !*watch || !running || seen.Phase.Ended() || seen.Blocked != "" {
				return a.showStatus(m, seen, running, *asJSON, *watch)
			}
			if !*asJSON {
				shown.update(seen, time.Now())
			} else if err := json.NewEncoder(a.out).Encode(withTables(seen)); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(2 * refresh):
			}
		}
	}
	return command
}

// status looks at the migration, and reports false if it is known that no process runs it.
func (m *migration) status(ctx context.Context) (_ spec.Status, running bool, _ error) {
	var seen sight
	look := func(ctx context.Context) (err error) {
		seen, err = m.look(ctx)
		return err
	}
	if m.folder == "" {
		running = true
		if m.client != nil { // a workflow answers queries also after it was terminated
			if open, err := m.client.Running(ctx, m.id); err == nil {
				running = open
			}
		}
		err := look(ctx)
		if starter.IsUnreachable(err) && m.client != nil {
			err = fmt.Errorf("no worker answered for %s: start `penstock worker`, or give --source and --target to read the ledger", m.id)
		}
		return seen.Status, running, err
	}
	if m.steer(ctx, look) == nil && seen.live {
		return seen.Status, true, nil
	}
	status, found := saved[spec.Status](m.folder, statusFile)
	if !found {
		return status, false, fmt.Errorf("%s has no saved status: give --source and --target to read the ledger", m.id)
	}
	_, running = m.folder.holder()
	if running && m.client == nil {
		status.Phase, status.Blocked = spec.PhasePlanning, "" // the saved one is the last process's
	}
	return status, running, nil
}

func (a *app) showStatus(m *migration, status spec.Status, running, asJSON, watched bool) error {
	if asJSON && watched {
		return json.NewEncoder(a.out).Encode(withTables(status))
	}
	if err := a.printStatus(status, asJSON); err != nil || asJSON {
		return err
	}
	if running && m.page != "" {
		a.screen.say("Web UI: %s", m.page)
	}
	if !running && !status.Phase.Ended() && status.Blocked == "" {
		a.screen.say("\nThis is the last saved status: %v", m.notRunning())
	}
	return nil
}

func (a *app) printStatus(status spec.Status, asJSON bool) error {
	if asJSON {
		return a.printJSON(withTables(status))
	}
	a.printf("%s", statusReport(status))
	return nil
}

// withTables makes "tables" a list even when there are none.
func withTables(status spec.Status) spec.Status {
	if status.Tables == nil {
		status.Tables = []spec.TableStatus{}
	}
	return status
}
