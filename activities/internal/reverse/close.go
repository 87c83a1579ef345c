package reverse

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Standing is how an open way back stands to its bounds.
type Standing struct {
	Left, Window time.Duration
	Held, Limit  int64
}

// Measure asks the target alone.
func Measure(ctx context.Context, head ledger.Head, target drivers.Source) (s Standing, err error) {
	s = Standing{Left: time.Until(head.Until()), Window: head.Next.Window, Limit: head.Next.LogLimit}
	if slot := target.Capabilities().Slot; slot != nil {
		s.Held, _, err = slot.Held(ctx, head.Next.Owner)
	}
	return s, err
}

// Overdue says why the way back must close, if it must.
func (s Standing) Overdue() string {
	switch {
	case s.Held > s.Limit:
		return fmt.Sprintf("The way back has closed by itself: the target kept %s of log for it, which is more than --reverse-log-held %s.", size(s.Held), size(s.Limit))
	case s.Left <= 0:
		return "The way back has closed by itself: its --reverse-window has passed."
	}
	return ""
}

// Warnings begin with the last quarter of the window, and with half of the log.
func (s Standing) Warnings() (warnings []string) {
	if s.Left < s.Window/4 {
		warnings = append(warnings, fmt.Sprintf("The way back closes by itself in %d minutes. To keep it, run migrate again with a longer --reverse-window.",
			max(s.Left, 0)/time.Minute+1))
	}
	if s.Held > s.Limit/2 {
		warnings = append(warnings, fmt.Sprintf("The target keeps %d MB of log for the way back, which closes by itself past %d MB. "+
			"Let it catch up, or run migrate again with a larger --reverse-log-held.", s.Held/1e6, s.Limit/1e6))
	}
	return warnings
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Close gives the way back up, unless a rollback turns out to have won. It needs no source, and changes nothing there.
func Close(ctx context.Context, m *migration.Migration, why string) (head ledger.Head, err error) {
	err = m.Ledger.Change(ctx, func(_ ledger.Tx, now *ledger.Head) error {
		if !now.Sealed || now.Next == nil {
			return &drivers.Refusal{Cause: spec.NoWayBack}
		}
		now.Next.Closed = cmp.Or(now.Next.Closed, why)
		head = *now
		return nil
	})
	return head, err
}

// Release removes the slot and the guards of a way back that is closed, or was never opened. It needs no source.
func Release(ctx context.Context, m *migration.Migration, head ledger.Head) error {
	if head.Next == nil {
		return nil
	}
	return release(ctx, m, *head.Next)
}

// Lifting returns the statements that lift a rollback's fence from the target. It needs no source.
func Lifting(ctx context.Context, m *migration.Migration, next ledger.Next) ([]string, error) {
	target, err := m.Exchange.Source(ctx, next.Databases)
	if err != nil {
		return nil, err
	}
	catalog, err := target.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	scope := drivers.FenceScope{Owner: next.Owner, Passable: true}
	for _, table := range catalog.Tables {
		scope.Tables = append(scope.Tables, table.Name)
	}
	described, _, err := target.Capabilities().Fence.Describe(ctx, scope)
	return described.Lift, err
}
