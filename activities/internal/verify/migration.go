package verify

import (
	"cmp"
	"context"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Migration is the verification of a migration's own tables. Its records are in the ledger.
type Migration struct {
	Run    Run
	of     *migration.Migration
	dryRun bool
}

// OfMigration returns the verification of a migration's tables, at a depth or else at its spec's.
func OfMigration(of *migration.Migration, depth spec.Depth) Migration {
	run := Run{Pair: of.Pair, Store: InLedger(of.Ledger), Depth: cmp.Or(depth, of.Spec.Depth())}
	if run.Pair.Live = of.Spec.Live(); run.Pair.Live {
		run.Suspect = func(ctx context.Context, table Table, keys []drivers.Key) error {
			return of.Ledger.Do(ctx, func(tx ledger.Tx) error {
				state := ledger.State{Number: table.Number, Generation: table.Generation}
				if !table.Plan.Keyless() {
					return tx.Suspect(ctx, state, keys)
				}
				whole := ledger.NewKeys(state)
				whole.Span = &ledger.Span{Whole: true}
				return ledger.Unchecked.Put(ctx, tx, whole.ID, whole)
			})
		}
	}
	return Migration{Run: run, of: of}
}

// Begin plans the parts of the tables that are not verified yet, and returns their number.
func (m Migration) Begin(ctx context.Context) (int, error) {
	var all []ledger.Table
	err := m.of.Read(ctx, func(tx ledger.Tx) (err error) {
		all, err = tx.Tables(ctx)
		return err
	}, ledger.WantTables...)
	if err != nil {
		return 0, err
	}
	var tables []Table
	for _, table := range all {
		if !table.Verified {
			if table.Chunks > 0 { // a refresh loads nothing
				table.Plan.From.Rows = table.Rows // counted by the load, where the catalog only estimates
			}
			tables = append(tables, Table{Number: table.Number, Generation: table.Generation, Plan: table.Plan})
		}
	}
	return m.Run.Begin(ctx, tables, m.of.Spec.ChunkRows)
}

// Conclude marks the tables that passed as verified, has those that differ loaded again by the next
// replay, and saves the report. It returns the summary.
func (m Migration) Conclude(ctx context.Context, parts int) (summary spec.VerifyReport, err error) {
	results, began, err := m.Run.Results(ctx, parts)
	if err != nil {
		return summary, err
	}
	fresh := map[int]Result{}
	for _, result := range results {
		fresh[result.Generation] = result
	}
	err = m.of.Change(ctx, func(tx ledger.Tx, head *ledger.Head) error {
		last, err := tx.Report(ctx, ledger.OfLoad)
		if err != nil {
			return err
		}
		earlier := map[string]spec.TableReport{}
		if last != nil {
			for _, table := range last.Tables {
				earlier[table.Name] = table
			}
		}
		var all []Result
		err = tx.ChangeStates(ctx, func(state *ledger.State) bool {
			result, compared := fresh[state.Generation]
			if report, found := earlier[state.Name]; !compared && found && state.Verified {
				result.Report, began = report, last.Began
			} else if !compared {
				result.Cause = state.Name + " was loaded again while it was compared."
				result.Report = spec.TableReport{Name: state.Name, Verdict: spec.VerdictUnverified, Cause: result.Cause}
			}
			if all = append(all, result); compared {
				state.Rows += result.Report.Repaired
			}
			verdict := result.Report.Verdict
			state.Verified = verdict == spec.VerdictEqual || verdict == spec.VerdictDeferred
			if verdict == spec.VerdictDifferent {
				state.Stale, head.Dirty = "its rows differ from the source's", true
			}
			return true
		})
		if err != nil {
			return err
		}
		var whole spec.VerifyReport
		if whole, summary = Report(m.Run.Depth, began, all); len(all) == len(results) && !began.IsZero() {
			err = tx.PutCheck(ctx, string(m.Run.Depth), began)
		}
		return cmp.Or(err, tx.PutReport(ctx, ledger.OfLoad, whole))
	}, ledger.WantStates, ledger.WantReports)
	return summary, err
}
