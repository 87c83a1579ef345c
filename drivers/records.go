package drivers

import (
	"context"
	"errors"
)

// Record is one entry of the ledger. Migration has at most 200 characters; Kind and Key are ASCII, at
// most 32 and 128 bytes; all three compare as bytes. Value may have many megabytes.
type Record struct {
	Migration, Kind, Key string
	Value                []byte
}

// ForeignWrite is the kind of the records that Session.Watch leaves.
const ForeignWrite = "foreign-write"

// Lock is how an Ask locks its records until the transaction ends.
type Lock int

// The locks.
const (
	Unlocked Lock = iota
	Shared
	Exclusive
)

// Ask selects a migration's records of some kinds.
type Ask struct {
	Migration string
	Kinds     []string
	// Keys, unless it is nil, selects just these. After selects those above it, and Limit, unless it is zero, only the first.
	Keys  []string
	After string
	Limit int
	Lock  Lock
	// Sum asks, in place of the records, for one of each kind that has any. Its Value differs once they do.
	Sum bool
}

// Records is the ledger's storage: the table penstock.ledger, or _penstock_ledger.
type Records interface {
	// Fetch returns, for each ask, the latest committed records by kind and key. It takes one round trip.
	// An ask sees all that was committed before an earlier one got its lock.
	Fetch(ctx context.Context, asks ...Ask) ([][]Record, error)
	// Put inserts or replaces records. Like Remove, it may wait for the next call that needs an answer, which then has its error.
	Put(ctx context.Context, records ...Record) error
	// Claim inserts the record unless its key is taken, and reports whether it did. It waits for
	// another transaction that has claimed the same key.
	Claim(ctx context.Context, record Record) (bool, error)
	// Remove deletes the records of a kind that have these keys; all of them if keys is nil.
	Remove(ctx context.Context, migration, kind string, keys []string) error
}

// Swapper changes a record that was read earlier. Each call is a transaction of one round trip, and
// reports whether it has written. One that may not have is to be done again with Records.
type Swapper interface {
	// Replace gives a record another value, if it still has the one that was seen.
	Replace(ctx context.Context, seen Record, value []byte) (bool, error)
	// ClaimWhile is Claim, if another record still has the value that was seen. It holds that one Shared meanwhile.
	ClaimWhile(ctx context.Context, seen, record Record) (bool, error)
}

// ErrLedgerGone is what a transaction gets if the storage has been removed since OpenLedger. The next OpenLedger says so.
var ErrLedgerGone = Transient(errors.New("the target no longer has a ledger"))
