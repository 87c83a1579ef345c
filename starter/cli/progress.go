package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock-db/penstock/activities/spec"
)

const (
	// refresh is the least time between two readings of a running migration.
	refresh = 500 * time.Millisecond
	// plainInterval is the least time between two plain lines of one phase.
	plainInterval = 5 * time.Second
	// rateWindow is how far back a rate looks. Rows count when their chunk commits, so it spans several.
	rateWindow = 20 * time.Second
)

// afterReading is how long to wait for the next reading. So that watching takes little from the work,
// that grows with the tables, and with the time for which a migration has been following.
func afterReading(tables int, following time.Duration) time.Duration {
	const perTable, idleShare = 500 * time.Microsecond, 5
	return min(max(refresh, time.Duration(tables)*perTable, following/idleShare), 6*refresh)
}

// progress shows a running migration: as a block that is redrawn on a terminal, and as plain lines elsewhere.
type progress struct {
	screen *screen
	// samples go back about rateWindow, oldest first.
	samples []sample
	// said holds the notices that are not repeated.
	said map[string]bool

	state, line string
	printed     time.Time
}

type sample struct {
	at     time.Time
	rows   int64
	tables map[string]int64
}

func newProgress(s *screen) *progress { return &progress{screen: s, said: map[string]bool{}} }

func (p *progress) update(status spec.Status, now time.Time) {
	p.sample(status, now)
	for _, warning := range status.Warnings {
		p.once(strings.Map(dropDigits, warning), "Warning: "+warning)
	}
	for _, t := range status.Tables {
		if t.Reloads > 0 && !status.Phase.Ended() {
			p.once(fmt.Sprint("reload ", t.Reloads, t.Name), fmt.Sprintf("%s is loaded again: %s.", t.Name, strings.TrimSuffix(t.ReloadReason, ".")))
		}
		if t.Mends > 0 && !status.Phase.Ended() {
			p.once(fmt.Sprint("mend ", t.Mends, t.Name), fmt.Sprintf("%s keeps its rows, and is compared again: %s.", t.Name, strings.TrimSuffix(t.MendReason, ".")))
		}
	}
	if status.Retrying != "" {
		p.once(strings.Map(dropDigits, status.Retrying), "Retrying: "+status.Retrying)
	}
	if status.Throttled != "" {
		p.once(strings.Map(dropDigits, status.Throttled), "Throttled: "+status.Throttled)
	}
	if status.Blocked != "" {
		p.once(status.Blocked, "Blocked: "+status.Blocked)
	}
	if c := status.Cutover; c != nil && c.Undone != "" {
		p.once(fmt.Sprint("undone ", c.Attempt), fmt.Sprintf("Cutover %d was undone: %s", c.Attempt, c.Undone))
	}
	if c := status.Rollback; c != nil && c.Undone != "" {
		p.once(fmt.Sprint("rollback undone ", c.Attempt), fmt.Sprintf("Rollback %d was undone: %s", c.Attempt, c.Undone))
	}
	if way := status.WayBack; way != nil {
		p.once(fmt.Sprint(*way), wayBack(status))
	}
	if status.Paused {
		p.once("paused", "Paused. To go on: penstock resume "+status.ID)
	} else if status.Phase == spec.PhaseFollowing && status.Blocked == "" {
		p.once("following", "Caught up and checked. When you are ready: penstock cutover "+status.ID)
	}
	if status.Phase.Ended() {
		return
	}
	line := p.headline(status, now)
	if p.screen.terminal {
		p.screen.draw(append([]string{line}, p.tables(status, now)...))
	} else if status.State() != p.state || line != p.line && now.Sub(p.printed) >= plainInterval {
		p.screen.say("%s", line)
		p.state, p.line, p.printed = status.State(), line, now
	}
}

// dropDigits makes two notices the same if only a figure in them moved.
func dropDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

func (p *progress) waiting(unanswered bool, queue string) {
	if unanswered {
		p.once("waiting", fmt.Sprintf("No worker answers on the queue %q yet. Start one with: penstock worker --config FILE", queue))
	}
}

func (p *progress) once(key, notice string) {
	if !p.said[key] {
		p.said[key] = true
		p.screen.say("%s", notice)
	}
}

func (p *progress) sample(status spec.Status, now time.Time) {
	if status.Phase != spec.PhaseLoading || len(p.samples) > 0 && status.RowsCopied < p.samples[len(p.samples)-1].rows {
		p.samples = nil
	}
	if status.Phase != spec.PhaseLoading {
		return
	}
	tables := map[string]int64{}
	for _, table := range status.Tables {
		if table.RowsCopied > 0 {
			tables[table.Name] = table.RowsCopied
		}
	}
	p.samples = append(p.samples, sample{at: now, rows: status.RowsCopied, tables: tables})
	for len(p.samples) > 2 && now.Sub(p.samples[1].at) >= rateWindow {
		p.samples = p.samples[1:]
	}
}

func (p *progress) headline(status spec.Status, now time.Time) string {
	line := status.State()
	switch status.Phase {
	case spec.PhaseLoading:
		first := p.samples[0]
		line += fmt.Sprintf(": %s of about %s, %s of %s", number(status.RowsCopied), count(max(status.RowsEstimated, status.RowsCopied), "row"),
			number(status.Chunks.Done), count(status.Chunks.Total, "chunk"))
		if status.Chunks.Failed > 0 {
			line += fmt.Sprintf(", %d parked", status.Chunks.Failed)
		}
		if pace := pace(status.RowsCopied-first.rows, status.RowsEstimated-status.RowsCopied, now.Sub(first.at)); pace != "" {
			line += ", " + pace
		}
	case spec.PhaseCatchingUp, spec.PhaseFollowing, spec.PhaseFollowingBack:
		line += ": " + lag(status)
	}
	return line
}

// tables lists the tables that are being loaded, and then those that wait, as far as they fit.
func (p *progress) tables(status spec.Status, now time.Time) []string {
	if status.Phase != spec.PhaseLoading {
		return nil
	}
	open := slices.DeleteFunc(slices.Clone(status.Tables), func(t spec.TableStatus) bool { return t.Chunks.Done >= t.Chunks.Total })
	slices.SortStableFunc(open, func(a, b spec.TableStatus) int {
		return cmp.Or(cmp.Compare(min(b.RowsCopied, 1), min(a.RowsCopied, 1)), cmp.Compare(b.RowsEstimated, a.RowsEstimated))
	})
	shown := open[:min(len(open), 12, max(p.screen.height()-4, 0))]
	first := p.samples[0]
	var rows [][]string
	for _, t := range shown {
		const width = 20
		filled := width * t.Chunks.Done / t.Chunks.Total
		rows = append(rows, []string{"  " + t.Name, strings.Repeat("█", filled) + strings.Repeat("░", width-filled), number(t.RowsCopied),
			pace(t.RowsCopied-first.tables[t.Name], t.RowsEstimated-t.RowsCopied, now.Sub(first.at))})
	}
	lines := slices.Collect(strings.FieldsFuncSeq(columns(rows), func(r rune) bool { return r == '\n' }))
	if more := len(open) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %s more", number(more)))
	}
	return lines
}

// pace gives the rate and the time left, or nothing until some rows have moved.
func pace(moved, left int64, over time.Duration) string {
	if moved <= 0 || over <= 0 {
		return ""
	}
	rate := float64(moved) / over.Seconds()
	text := number(int64(rate)) + " rows/s"
	if left > 0 {
		text += fmt.Sprintf(", %s left", time.Duration(float64(left)/rate+1)*time.Second)
	}
	return text
}
