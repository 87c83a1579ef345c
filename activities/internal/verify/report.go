package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/drivers"
)

// Result is what a verification found in one table.
type Result struct {
	Number, Generation int
	// Report may hold keys and values. Cause is its Cause without them.
	Report spec.TableReport
	Cause  string
}

// mostListedInAll bounds a report. Past it, a table gets only the differences that a screen shows.
const (
	mostListedInAll = 10_000
	fewListed       = 20
)

// Results adds up the outcomes of so many parts, and says when they began if the store knows.
// The tables of a part that has none are unverified.
func (p Run) Results(ctx context.Context, parts int) (results []Result, began time.Time, err error) {
	if began, err = get[time.Time](ctx, p.Store, kindStart, 0); err != nil && !errors.Is(err, ErrLost) {
		return nil, began, err
	}
	sums := map[int]*outcome{}
	listedInAll := 0
	err = p.eachPart(ctx, parts, func(number int, outcomes []outcome) (err error) {
		if outcomes == nil {
			outcomes, err = p.uncompared(ctx, number)
		}
		for _, o := range outcomes {
			if sum := sums[o.Number]; sum != nil {
				sum.add(o)
				continue
			}
			if listedInAll += len(o.Listed); listedInAll > mostListedInAll {
				o.Listed = slices.Clone(o.Listed[:min(len(o.Listed), fewListed)])
			}
			sums[o.Number] = &o
		}
		return err
	})
	if err != nil {
		return nil, began, err
	}
	for _, sum := range sums {
		results = append(results, sum.result())
	}
	slices.SortFunc(results, func(a, b Result) int { return cmp.Compare(a.Number, b.Number) })
	return results, began, nil
}

// partsAtOnce is how many parts' outcomes share a read.
const partsAtOnce = 100

// eachPart visits the outcomes of so many parts, which are nil for one that has none.
func (p Run) eachPart(ctx context.Context, parts int, visit func(number int, outcomes []outcome) error) error {
	numbers := make([]int, parts)
	for i := range numbers {
		numbers[i] = i
	}
	for some := range slices.Chunk(numbers, partsAtOnce) {
		found, err := p.Store.Get(ctx, kindOutcome, some...)
		for i := 0; err == nil && i < len(some); i++ {
			outcomes, lost := decode[[]outcome](found[i])
			if lost != nil {
				outcomes = nil
			}
			err = visit(some[i], outcomes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Run) uncompared(ctx context.Context, number int) (outcomes []outcome, err error) {
	pieces, err := get[part](ctx, p.Store, kindPart, number)
	for _, piece := range pieces {
		o := outcome{Number: piece.Number, Generation: piece.Generation}
		o.Name = piece.Plan.Name()
		o.Refusal = &drivers.Refusal{Table: o.Name, Cause: "was not compared: a database or a worker was lost.", Remedy: "Verify it again."}
		outcomes = append(outcomes, o)
	}
	return outcomes, err
}

func (o *outcome) add(other outcome) {
	o.SourceRows += other.SourceRows
	o.TargetRows += other.TargetRows
	o.Compared += other.Compared
	o.Missing += other.Missing
	o.Extra += other.Extra
	o.Changed += other.Changed
	o.Repaired += other.Repaired
	o.Miscounted = o.Miscounted || other.Miscounted
	o.MissingColumns = append(o.MissingColumns, other.MissingColumns...)
	o.Notes = append(o.Notes, other.Notes...)
	o.Refusal = cmp.Or(o.Refusal, other.Refusal)
	for _, l := range other.Listed {
		o.list(string(l.Order), func() spec.Difference { return l.Difference })
	}
}

func (o *outcome) result() Result {
	r := Result{Number: o.Number, Generation: o.Generation, Report: o.TableReport}
	for _, l := range o.Listed {
		r.Report.Differences = append(r.Report.Differences, l.Difference)
	}
	if o.Refusal != nil {
		r.Report.Cause, r.Cause = o.Refusal.Full(), o.Refusal.Error()
	}
	switch {
	case o.differs() || len(o.MissingColumns) > 0:
		r.Report.Verdict = spec.VerdictDifferent
	case o.Refusal != nil:
		r.Report.Verdict = spec.VerdictUnverified
	case o.Verdict == "":
		r.Report.Verdict = spec.VerdictEqual
	}
	return r
}

// Report returns the whole report, and a summary that may enter a workflow's history.
func Report(depth spec.Depth, began time.Time, results []Result) (whole, summary spec.VerifyReport) {
	summary = spec.VerifyReport{Depth: depth, Began: began, Unseen: depth.Unseen()}
	totals := map[spec.Verdict]*int{
		spec.VerdictEqual: &summary.Equal, spec.VerdictDifferent: &summary.Different,
		spec.VerdictUnverified: &summary.Unverified, spec.VerdictDeferred: &summary.Deferred,
	}
	tables := make([]spec.TableReport, len(results))
	for i, result := range results {
		table := result.Report
		tables[i] = table
		*totals[table.Verdict]++
		summary.Rows += table.SourceRows
		summary.Compared += table.Compared
		if failed := table.Verdict == spec.VerdictDifferent || table.Verdict == spec.VerdictUnverified; failed && len(summary.Tables) < spec.MaxQueryTables {
			table.Differences, table.Notes, table.Cause = nil, nil, result.Cause
			summary.Tables = append(summary.Tables, table)
		}
	}
	whole = summary
	whole.Tables = tables
	return whole, summary
}
