package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

// Want names records that a transaction is about to read, so that they come with those that it reads first.
type Want struct {
	kind   string
	shared bool
	// limit, unless it is zero, wants only the first so many.
	limit int
}

// All wants every record of the kind.
func (k Kind[T]) All() Want { return Want{kind: string(k)} }

// First wants so many, in key order.
func (k Kind[T]) First(count int) Want { return Want{kind: string(k), limit: count} }

func (w Want) ofAll() Want { w.shared = true; return w }

// What the readers of the same names need.
var (
	WantHead     = heads.All()
	WantProgress = progress.All()
	WantStates   = states.All()
	WantOverview = overview.All()
	WantForeign  = foreignWrites.First(1)
	WantRepairs  = repairs.All()
	WantReports  = reports.All()
	// WantChecks is in the order in which the applier passes a key on, so that none is missed on its way.
	WantChecks  = []Want{Unchecked.First(QueuePage), Differing.First(1), states.All()}
	WantTables  = []Want{states.All(), plans.All()}
	WantSchema  = []Want{states.All(), plans.All(), steps.All(), owned.All(), asides.All().ofAll()}
	WantResumed = []Want{objects.All(), Failures.All(), reports.All(), states.All(), Pending.First(1)}
	WantStored  = append([]Want{
		heads.All(), Failures.All(), objects.All(), specs.All(), overview.All(), mirrors.All(), owners.All().ofAll(), made.All().ofAll(), withheld.All().ofAll(),
	}, WantSchema...)
)

// shelf is a migration's records of one kind.
type shelf struct{ migration, kind string }

// lot is those of a shelf that have been read: all of them, or the first limit. sum is the server's, if it was asked for.
type lot struct {
	records []drivers.Record
	limit   int
	sum     string
}

type expectation struct {
	shelf
	limit int
}

// ahead is what a transaction expects to read, and what it has read before it was asked to.
type ahead struct {
	expected []expectation
	read     map[shelf]lot
	held     held
	cache    *Cache
	server   string
}

// Expect has the wants read along with the transaction's next read: after that, and none before an earlier one. What it finds stands until the transaction
// writes that kind or waits for a lock. Any other read sees the latest commit, as ever.
func (tx Tx) Expect(wants ...Want) {
	for _, want := range wants {
		at := shelf{tx.id, want.kind}
		if want.shared {
			at.migration = ""
		}
		if _, read := tx.ahead.read[at]; !read && !tx.ahead.expects(at) {
			tx.ahead.expected = append(tx.ahead.expected, expectation{at, want.limit})
		}
	}
}

func (a *ahead) expects(at shelf) bool {
	return slices.ContainsFunc(a.expected, func(e expectation) bool { return e.shelf == at })
}

// Put implements drivers.Records.
func (tx Tx) Put(ctx context.Context, records ...drivers.Record) error {
	for _, record := range records {
		tx.ahead.written(shelf{record.Migration, record.Kind})
		tx.ahead.held.put(record)
	}
	return tx.Tx.Put(ctx, records...)
}

// Remove implements drivers.Records.
func (tx Tx) Remove(ctx context.Context, migration, kind string, keys []string) error {
	tx.ahead.written(shelf{migration, kind})
	delete(tx.ahead.held, shelf{migration, kind})
	return tx.Tx.Remove(ctx, migration, kind, keys)
}

// written has the next read of the shelf ask for its records at once, and not first for their sum.
func (a *ahead) written(at shelf) {
	if delete(a.read, at); a.cache != nil {
		a.cache.lots.forget(cacheKey{a.server, at})
	}
}

// ask returns the records of one kind that the ask selects.
func (tx Tx) ask(ctx context.Context, kind string, ask drivers.Ask) ([]drivers.Record, error) {
	a, at := tx.ahead, shelf{tx.id, kind}
	if ask.Migration, ask.Kinds = tx.id, []string{kind}; ask.Lock != drivers.Unlocked {
		if records, locked := a.held.answer(ask); locked {
			return records, nil
		}
		clear(a.read)
		records, err := tx.fetch(ctx, &ask)
		a.held.take(ask.Lock, records)
		return records, err
	}
	if a.expects(at) {
		if _, err := tx.fetch(ctx, nil); err != nil {
			return nil, err
		}
	}
	if found, read := a.read[at]; read {
		if records, sure := found.answer(ask); sure {
			return records, nil
		}
	}
	return tx.fetch(ctx, &ask)
}

// answer selects from the lot, and reports whether no record outside it could belong to the answer.
func (l lot) answer(ask drivers.Ask) (records []drivers.Record, sure bool) {
	find := func(key string) (int, bool) {
		return slices.BinarySearchFunc(l.records, key, func(r drivers.Record, key string) int { return strings.Compare(r.Key, key) })
	}
	whole := l.limit == 0 || len(l.records) < l.limit
	if ask.Keys != nil {
		for _, key := range slices.Sorted(slices.Values(ask.Keys)) {
			if at, found := find(key); found {
				records = append(records, l.records[at])
			}
		}
		return records, whole
	}
	from, found := find(ask.After)
	if found {
		from++
	}
	if records = l.records[from:]; ask.Limit > 0 && len(records) >= ask.Limit {
		return records[:ask.Limit], true
	}
	return records, whole
}

// fetch makes an ask, if there is one, and reads what is expected. Of a kind that the cache keeps it first asks only the sum.
func (tx Tx) fetch(ctx context.Context, own *drivers.Ask) (answer []drivers.Record, err error) {
	a := tx.ahead
	for doubt := false; own != nil || len(a.expected) > 0; own, doubt = nil, true {
		asks, summed := a.asks(doubt)
		if own != nil {
			asks = slices.Insert(asks, 0, *own)
		}
		answers, err := tx.Fetch(ctx, asks...)
		if err != nil {
			return nil, err
		}
		if own != nil {
			answer, asks, answers = answers[0], asks[1:], answers[1:]
		}
		a.take(asks, answers, summed)
	}
	return answer, nil
}

// asks returns those for what is expected, and the cache's lots of which only the sum is asked. With doubt there are none.
// Neighbours share an ask. A sum comes before its records, so that it is never newer than they are.
func (a *ahead) asks(doubt bool) (asks []drivers.Ask, summed map[shelf]lot) {
	summed = map[shelf]lot{}
	add := func(e expectation, sum bool) {
		if last := len(asks) - 1; last < 0 || e.limit+asks[last].Limit > 0 || asks[last].Migration != e.migration || asks[last].Sum != sum {
			asks = append(asks, drivers.Ask{Migration: e.migration, Sum: sum, Limit: e.limit})
		}
		asks[len(asks)-1].Kinds = append(asks[len(asks)-1].Kinds, e.kind)
	}
	for _, e := range a.expected {
		kept := a.cache != nil && e.limit == 0 && slices.Contains(large, e.kind)
		if kept {
			add(e, true)
		}
		if known, found := a.cache.get(a.server, e.shelf); kept && found && !doubt {
			summed[e.shelf] = known
		} else {
			add(e, false)
		}
	}
	return asks, summed
}

// take files the answers. A kind whose sum is no longer the cache's stays expected.
func (a *ahead) take(asks []drivers.Ask, answers [][]drivers.Record, summed map[shelf]lot) {
	sums := map[shelf]string{}
	for i, ask := range asks {
		for _, kind := range ask.Kinds {
			at := shelf{ask.Migration, kind}
			records := slices.DeleteFunc(slices.Clone(answers[i]), func(r drivers.Record) bool { return r.Kind != kind })
			if ask.Sum {
				if sums[at] = "none"; len(records) > 0 {
					sums[at] = string(records[0].Value)
				}
				continue
			}
			a.read[at] = lot{records: records, limit: ask.Limit, sum: sums[at]}
			if sums[at] != "" {
				a.cache.put(a.server, at, a.read[at])
			}
		}
	}
	for at, known := range summed {
		if known.sum == sums[at] {
			a.read[at] = known
		}
	}
	a.expected = slices.DeleteFunc(a.expected, func(e expectation) bool { _, read := a.read[e.shelf]; return read })
}
