package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/penstock-db/penstock/activities/internal/ledger"
	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

const (
	// sourceTimeout keeps a source that does not answer from holding up the status.
	sourceTimeout = 2 * time.Second
	// A transaction is named once it is this old, and mostNamed of them are.
	namedAge  = 5 * time.Second
	mostNamed = 5
)

// Status reads the migration's state from its ledger, if it has one, and adds what a followed source says.
// With details it may hold keys and values.
func Status(ctx context.Context, l *ledger.Ledger, source func(context.Context) (drivers.Source, error), details bool) (spec.Status, bool, error) {
	var status spec.Status
	var progress ledger.Progress
	head, found, err := l.HeadWith(ctx, func(tx ledger.Tx) (err error) {
		if status, err = tx.Status(ctx, details); err == nil {
			progress, err = tx.Progress(ctx)
		}
		return err
	}, ledger.WantStatus...)
	if err != nil || !found || status.Owner == "" || head.Sealed || status.Phase.Ended() {
		return status, found, err
	}
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	from, err := source(ctx)
	if err == nil {
		err = addSource(ctx, &status, from.Capabilities(), progress.Position)
	}
	if err != nil {
		status.Warnings = append(status.Warnings, "The source's log cannot be measured: "+err.Error())
	}
	if head.LogLimit > 0 && status.LogHeldBytes > head.LogLimit/2 {
		status.Warnings = append(status.Warnings, fmt.Sprintf("The source keeps %d MB of log for this migration. Past %d MB, --max-log-held gives the slot up.",
			status.LogHeldBytes/1e6, head.LogLimit/1e6))
	}
	return status, true, nil
}

func addSource(ctx context.Context, status *spec.Status, source drivers.Capabilities, at drivers.Position) error {
	if source.Log != nil && at != "" {
		backlog, err := source.Log.Backlog(ctx, status.Owner, at)
		if err != nil {
			return err
		}
		if status.LagBytes, status.LogHeldBytes = backlog.Bytes, backlog.Held; backlog.Bytes == 0 {
			status.LagSeconds = 0
		}
		if backlog.Warning != "" {
			status.Warnings = append(status.Warnings, backlog.Warning)
		}
	}
	if source.Activity == nil {
		return nil
	}
	open, err := source.Activity.Transactions(ctx, namedAge)
	for _, transaction := range open[:min(len(open), mostNamed)] {
		status.Warnings = append(status.Warnings, transaction.String())
	}
	return err
}

// Summary cuts a status to what a history may hold: the tables that most need attention, and the first of each other list.
func Summary(status spec.Status) spec.Status {
	left := func(t spec.TableStatus) int { return t.Chunks.Total - t.Chunks.Done }
	slices.SortStableFunc(status.Tables, func(x, y spec.TableStatus) int {
		return cmp.Or(y.Chunks.Failed-x.Chunks.Failed, left(y)-left(x), cmp.Compare(y.RowsCopied, x.RowsCopied))
	})
	status.Tables = status.Tables[:min(len(status.Tables), spec.MaxQueryTables)]
	status.FailedChunks = status.FailedChunks[:min(len(status.FailedChunks), spec.MaxQueryTables)]
	status.Objects = summarizeObjects(status.Objects)
	for _, notes := range []*[]string{&status.Notes, &status.Summary.Differences, &status.Summary.Others} {
		*notes = (*notes)[:min(len(*notes), spec.MaxQueryTables)]
	}
	if status.Fence != nil && len(status.Fence.Lift) > spec.MaxQueryTables {
		status.Fence.Lift = nil // a part of them would mislead
	}
	return status
}

// summarizeObjects keeps the objects that most need attention, without the values in their details.
func summarizeObjects(all []spec.Object) []spec.Object {
	order := []spec.Outcome{spec.NotCarried, spec.Translated, spec.Proved}
	slices.SortStableFunc(all, func(x, y spec.Object) int { return slices.Index(order, x.Outcome) - slices.Index(order, y.Outcome) })
	all = all[:min(len(all), spec.MaxQueryTables)]
	for i := range all {
		all[i].Detail = ""
	}
	return all
}

// Moved reports whether a migration has come to another state, and whether its figures are worth telling.
// Those that an idle source moves count only by their order of magnitude, so that an idle follow has no news.
func Moved(from, to spec.Status) (state, figures bool) {
	states, gists := [2]string{}, [2]string{}
	for i, s := range []spec.Status{from, to} {
		states[i] = fmt.Sprint(s.Phase, s.Owner, s.Fence != nil && s.Fence.Raised, s.Cutover, s.Rollback, s.WayBack)
		words := strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, strings.Join(s.Warnings, "")+s.Throttled)
		const smallLag, smallLog = 10, 1 << 30
		gists[i] = fmt.Sprint(s.Chunks, s.Tables, s.Verify != nil, s.Retrying, len(s.Notes), words,
			bits.Len(uint(s.LagSeconds/smallLag)), bits.Len(uint(s.LogHeldBytes/smallLog)), bits.Len(uint(s.ChangesApplied)))
	}
	return states[0] != states[1], gists[0] != gists[1]
}
