package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/penstock-db/penstock/activities/internal/ledger"
)

// Store keeps the numbered records of one verification.
type Store interface {
	// Reset removes them all, and keeps these in their place.
	Reset(ctx context.Context, records ...Record) error
	Put(ctx context.Context, record Record) error
	// Get returns a value for each number, which is nil where there is no such record.
	Get(ctx context.Context, kind string, numbers ...int) ([]json.RawMessage, error)
}

// Record is one of a Store's.
type Record struct {
	Kind   string
	Number int
	Value  json.RawMessage
}

// ErrLost says that a store lacks a record: it is another worker's, or has been emptied.
var ErrLost = errors.New("the records of this verification are not here")

const (
	kindStart   = "start"
	kindPart    = "part"
	kindOutcome = "outcome"
)

func newRecord[T any](kind string, number int, value T) (Record, error) {
	encoded, err := json.Marshal(value)
	return Record{kind, number, encoded}, err
}

func put[T any](ctx context.Context, store Store, kind string, number int, value T) error {
	record, err := newRecord(kind, number, value)
	if err != nil {
		return err
	}
	return store.Put(ctx, record)
}

// get fails with ErrLost if there is no such record.
func get[T any](ctx context.Context, store Store, kind string, number int) (value T, err error) {
	found, err := store.Get(ctx, kind, number)
	if err != nil {
		return value, err
	}
	return decode[T](found[0])
}

func decode[T any](encoded json.RawMessage) (value T, err error) {
	if json.Unmarshal(encoded, &value) != nil {
		err = ErrLost // the parser's message may quote a key
	}
	return value, err
}

// Folder is a Store in a private folder, for a verification that may not write to its target.
type Folder string

func (f Folder) path(kind string, number int) string {
	return filepath.Join(string(f), fmt.Sprintf("%s-%d.json", kind, number))
}

// Reset leaves the folder with just these records.
func (f Folder) Reset(ctx context.Context, records ...Record) error {
	err := cmp.Or(os.RemoveAll(string(f)), os.MkdirAll(string(f), 0o700))
	for i := 0; err == nil && i < len(records); i++ {
		err = f.Put(ctx, records[i])
	}
	return err
}

// Put replaces a record in one step.
func (f Folder) Put(_ context.Context, record Record) error {
	file, err := os.CreateTemp(string(f), "new-")
	if err != nil {
		return err
	}
	_, err = file.Write(record.Value)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.path(record.Kind, record.Number))
}

// Get implements Store.
func (f Folder) Get(_ context.Context, kind string, numbers ...int) (values []json.RawMessage, err error) {
	values = make([]json.RawMessage, len(numbers))
	for i, number := range numbers {
		if values[i], err = os.ReadFile(f.path(kind, number)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return values, nil
}

// InLedger returns a Store in a migration's ledger.
func InLedger(l *ledger.Ledger) Store { return inLedger{l, records} }

type inLedger struct {
	*ledger.Ledger
	kind ledger.Kind[json.RawMessage]
}

// A dry run's records are kept apart, so that a late part of one cannot speak for the cutover that has ended it.
var (
	records       = ledger.Working[json.RawMessage]("verify")
	dryRunRecords = ledger.Working[json.RawMessage]("dry-run")
)

func key(kind string, number int) string { return kind + "-" + ledger.Number(number) }

func (l inLedger) Reset(ctx context.Context, records ...Record) error {
	return l.Do(ctx, func(tx ledger.Tx) error {
		err := l.kind.Clear(ctx, tx)
		for _, record := range records {
			err = cmp.Or(err, l.kind.Put(ctx, tx, key(record.Kind, record.Number), record.Value))
		}
		return err
	})
}

func (l inLedger) Put(ctx context.Context, record Record) error {
	return l.Do(ctx, func(tx ledger.Tx) error { return l.kind.Put(ctx, tx, key(record.Kind, record.Number), record.Value) })
}

func (l inLedger) Get(ctx context.Context, kind string, numbers ...int) ([]json.RawMessage, error) {
	keys := make([]string, len(numbers))
	for i, number := range numbers {
		keys[i] = key(kind, number)
	}
	return ledger.Read(ctx, l.Ledger, func(tx ledger.Tx, ctx context.Context) ([]json.RawMessage, error) { return l.kind.Each(ctx, tx, keys) })
}
