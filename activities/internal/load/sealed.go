package load

import (
	"context"
	"fmt"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/plan"
	"github.com/penstock-db/penstock/drivers"
)

// specPrint leaves out how the ends are named, how fast the copy runs, and what it does on the way.
func (j Job) specPrint() string {
	s := j.Spec
	s.Source, s.Target, s.SourceDriver, s.TargetDriver = "", "", "", ""
	s.Follow, s.Consistent, s.Verify, s.OnDDL = false, false, "", ""
	s.BulkParallelism, s.ChunkRows, s.RowsPerSecond = 0, 0, 0
	return plan.Hash(s)
}

// filesPrint stands for the files that a plan reads. It is empty if the source is a server.
func (j Job) filesPrint(p *plan.Plan) string {
	stamps := map[string]string{}
	for _, table := range p.Tables {
		if table.From.Storage != "" {
			stamps[table.Name()] = table.From.Storage
		}
	}
	if _, err := j.Source.Log(); err == nil || len(stamps) == 0 {
		return ""
	}
	return plan.Hash(stamps)
}

// CheckSealed refuses a rerun of a sealed migration that asks for something else than was done,
// whose files have changed, or whose tables are gone. A rerun writes no row, so its success would say what is not so.
func (j Job) CheckSealed(ctx context.Context, head ledger.Head) error {
	if err := j.CheckSource(head); err != nil || head.Outcome == nil {
		return err
	}
	const remedy = "It will write nothing more. For another copy, give another --id and a target without its tables."
	if head.Spec != j.specPrint() {
		return &drivers.Refusal{Cause: fmt.Sprintf("The migration %s is done, and was run with other flags.", j.ID), Remedy: remedy}
	}
	if head.Files != "" {
		p, err := j.Plan(ctx)
		if err != nil {
			return err
		}
		if j.filesPrint(p) != head.Files {
			return &drivers.Refusal{Cause: fmt.Sprintf("The migration %s is done, and its files have changed since.", j.ID),
				Remedy: remedy + " To make the target equal to them, use penstock verify --repair."}
		}
	}
	names := make([]drivers.Name, len(head.Ours))
	for i, owned := range head.Ours {
		names[i] = owned.Name
	}
	existing, err := j.Target.Inspect(ctx, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, exists := existing[name]; !exists {
			return &drivers.Refusal{Cause: fmt.Sprintf("The migration %s is done, but the target no longer has its table %s.", j.ID, name), Remedy: remedy}
		}
	}
	return nil
}
