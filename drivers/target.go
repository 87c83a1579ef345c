package drivers

import (
	"context"
	"io"
)

// Target writes a database. It is safe for concurrent use. Like a Source, it refuses another server at its address.
type Target interface {
	Server() Server
	Shaper
	Inspector
	Adopter
	// Connect takes one connection, perhaps from a pool.
	Connect(ctx context.Context) (Session, error)
	// End ends the sessions with these IDs that are still there, and waits until they are gone.
	End(ctx context.Context, sessions ...string) error
	Close() error
}

// Shaper says how the target would hold a schema. It writes nothing.
type Shaper interface {
	// Shape translates a schema for this target. It writes nothing, gives the same answer to the
	// same request whichever of the tables exist, and lists every refusal, missing privileges too.
	Shape(ctx context.Context, request ShapeRequest) (Shape, error)
	// Amend says how one shaped table becomes another and keeps its rows. It asks no server.
	Amend(change Alteration) Amendment
	// Tighten returns the steps that give an amended table the rules which Shape's steps make only with a new one.
	Tighten(table *Table) []Step
	// UpdatesInPlace reports whether Upsert leaves alone the columns of a row that the table does not list.
	UpdatesInPlace(table *Table) bool
	// SortKeys returns bytes for each text, which are equal just when a key of the type takes the texts as equal.
	SortKeys(ctx context.Context, of Type, texts Row) (Row, error)
	// CanGuard reports whether Session.Guard can set the guard on the table. It asks no server.
	CanGuard(table *Table, guard Guard) bool
}

// Inspector reads what the target holds.
type Inspector interface {
	// Inspect returns those of the named tables that exist.
	Inspect(ctx context.Context, names []Name) (map[Name]Existing, error)
	// Additions lists what someone else has added to the tables, or built on them, and Drop would take
	// along. steps are those of every plan that the migration has had for the target, old and new, and
	// the tables are as planned or as Inspect gave them: what these make is no addition, nor is Watch's.
	// A Table that has only a view's name asks the same about the Undo of that view.
	Additions(ctx context.Context, tables []*Table, steps []Step) (map[Name][]Addition, error)
	// Ledgers returns, by database, a migration's records of some kinds in each ledger of the server that the
	// account may read, its own too. It returns none where a migration writes only to the database of its ledger.
	Ledgers(ctx context.Context, migration string, kinds ...string) (map[string][]Record, error)
}

// ShapeRequest is the part of a source's catalog that the user selected.
type ShapeRequest struct {
	Source Server
	// Tables have no foreign key to a table outside the request.
	Tables  []Table
	Objects []Object
	// Own holds the user's versions of Objects that would be translated, as scripts in the target's dialect.
	Own map[ObjectName]string
	// Overrides gives native target types, by source table and column. They are the user's text:
	// one that is not a type and nothing else is refused.
	Overrides map[Name]map[string]string
	// Comparisons gives the user's choices for text columns, by source table and column.
	Comparisons map[Name]map[string]Comparison
	// Lax asks that INSERTs go on working which rely on MySQL's habits: a number for a boolean, no value for a NOT NULL column.
	Lax bool
	// ZeroDate is the policy for dates that are not in the calendar, if there is one.
	ZeroDate string
	// Names decides what everything is called.
	Names Naming
	// Access is the catalog's.
	Access string
	// NoGrants leaves out the source's owners, grants and settings. AppRole, if set, gets the use of all that is made.
	NoGrants bool
	AppRole  string
	// Earlier says that a release began the migration which refused less, and carried no more than owners and grants.
	Earlier bool
	// DataOnly says that none of the steps will run, so nothing that only they need is refused.
	DataOnly bool
	// Follow says that changes will be applied, with the triggers and cascades of the target off.
	Follow bool
	// KeysLast says that an earlier Shape of the migration had that set, so that this one must.
	KeysLast bool
	// Filtered marks the source's tables that have a --where condition. With Follow, each foreign key to one has a Violation.
	Filtered map[Name]bool
	// Planned gives, by source table and column, the columns that a migration which has begun keeps.
	// Of an overridden one it keeps no more than the collation.
	Planned map[Name]map[string]Column
	// Begun gives, by source table, the target's tables of such a migration whose source has not changed.
	Begun map[Name]*Table
}

// KeepPlanned gives the shaped tables' columns their Planned types. A driver calls it before it writes the steps.
func (r ShapeRequest) KeepPlanned(shaped []Table) {
	for i, from := range r.Tables {
		for at, column := range from.Columns {
			to := &shaped[i].Columns[at]
			was, planned := r.Planned[from.Name][column.Name]
			if !planned || r.Overrides[from.Name][column.Name] != "" || was.Type.Native == to.Type.Native && was.Type.Charset == to.Type.Charset &&
				was.Type.Collation == to.Type.Collation && (was.Generated == "") == (to.Generated == "") {
				continue
			}
			was.Name, was.Nullable, was.Comment, was.Computed, was.Type.Raw = to.Name, to.Nullable, to.Comment, false, false
			*to, shaped[i].Wire = was, ""
		}
	}
}

// Shape is a schema as the target will hold it.
type Shape struct {
	// Tables and their Columns match the request's one to one, also where there are refusals. Each has
	// the source's Key, unless it cannot be a key here. A column is Generated only if the target computes it.
	Tables []Table
	// Steps are in an order in which they can run. Within StageKey, StageIndex and StageUnique, the
	// core runs them side by side; within StageReference, those of different tables.
	Steps    []Step
	Notes    []Note
	Refusals []Refusal
	// Translations has an entry for each Object with a Definition, if the source has another dialect.
	// Their steps are not among Steps, and no Note says that one is not carried.
	Translations []Translation
	// Limits are those on the account's connections.
	Limits []ConnectionLimit
	// KeysLast says that foreign keys would act on a Session's writes, so each one's step has a Last.
	KeysLast bool
}

// Stage says when a step runs. Each runs after all that come before it.
type Stage int

// The stages.
const (
	// StageCreate runs before the load: schemas, types, sequences, bare tables.
	StageCreate Stage = iota
	// StageKey runs after a table's load: its Key, never deferrable yet, unless the table came with it.
	StageKey
	// StageIndex builds the indexes that are not unique, and refreshes statistics.
	StageIndex
	// StageUnique runs once the rows are consistent: unique, exclusion and CHECK constraints.
	StageUnique
	// StageReference adds foreign keys, and proves that the rows meet them.
	StageReference
	// StageView creates views and routines.
	StageView
	// StageFinish runs once no row will be written again: triggers, rules, policies, deferrable
	// keys, the contents of materialized views.
	StageFinish
)

// Step is one piece of DDL. It may be asked for again at any time, also after a kill in its middle.
type Step struct {
	Stage Stage `json:"stage"`
	// Table is the source's name for the table that the step belongs to, if it belongs to one.
	// The core skips the steps of a table that the target already had.
	Table Name `json:"table,omitzero"`
	// Parent is the source's name for the table that a foreign key refers to.
	Parent Name `json:"parent,omitzero"`
	// Serves lists the source's tables that share a step with no Table. The core skips it if the target already had them all.
	Serves []Name `json:"-"`
	// Exclusive says that it would change what the target's own tables depend on. The core skips it if the target already had any that it Serves.
	Exclusive bool `json:"-"`
	// Opens is set if it grants on every table of a Schema of the target. The core refuses that where there are tables of others.
	Opens *string `json:"-"`
	// Refusals stop the plan unless the core skips the step.
	Refusals []Refusal `json:"-"`
	// Object is set by the plan on the steps of a Translation, to its Made. Their failure does not stop the rows.
	Object ObjectName `json:"object,omitzero"`
	// Label names the step for people: index orders_created.
	Label string `json:"label"`
	// Done is a query that returns a row once the step is made. If it is empty, SQL is safe to run twice.
	Done string   `json:"done,omitempty"`
	SQL  []string `json:"sql"`
	// Undo removes, if it is there, what the step made and Drop would leave: a type, a view, a routine.
	// It runs, after the tables that changed are dropped, when the step has changed or is gone.
	Undo []string `json:"undo,omitempty"`
	// Form, if set, stands for the step when old and new are compared: while it stays, Undo does not run.
	Form string `json:"form,omitempty"`
	// Violation is a query that returns a row if the data breaks the rule that SQL adds, for a
	// target that would not check, or not say which row.
	Violation string `json:"violation,omitempty"`
	// Unguarded marks a step that Proves a rule which the source lacks, so that any change may break it.
	Unguarded bool `json:"unguarded,omitempty"`
	// Incoming marks one whose rule is a foreign key to Table, from a table outside the migration.
	Incoming bool `json:"incoming,omitempty"`
	// Away marks one whose rule is set aside for now.
	Away bool `json:"-"`
	// Fallback is another form of the step, for when it fails with a Refusal that is Avoidable.
	Fallback *Fallback `json:"fallback,omitempty"`
	// Last is set if the step and its Fallback only try a rule out. It makes the rule, after the seal.
	Last *Aside `json:"last,omitempty"`
}

// Fallback makes a rule or an index in a weaker form, which takes what the source holds.
type Fallback struct {
	SQL []string `json:"sql"`
	// Note tells the user what the target got. It holds no value of a row.
	Note string `json:"note"`
	// Unchecked says that it lets in rows which break the rule. Its SQL may then also follow the step itself.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Proves reports whether the step only holds the rows to a rule that the target has already.
func (s Step) Proves() bool { return s.Violation != "" && len(s.SQL) == 0 }

// Broken refuses the row that the Violation of such a step returned.
func (s Step) Broken(row string) *Refusal {
	refusal := &Refusal{
		Table: s.Table.String(), Cause: "has a row that breaks the target's " + s.Label + ".", Key: row, Conflict: true,
		Remedy: "Correct such rows on the source, leave them out with --where, or drop that constraint on the target.",
	}
	if s.Incoming {
		refusal.Cause = "lacks a row that is needed by the target's " + s.Label + "."
		refusal.Remedy = "Add that row on the source, or delete the rows that refer to it on the target."
	} else if s.Away {
		refusal.Remedy = "Correct such rows on the source, or leave them out with --where. The constraint is set aside, and can be dropped after penstock abort."
	}
	return refusal
}

// Proof is a constraint that the target does not check while a Session writes. Its names are the target's.
type Proof struct {
	Name    string
	Columns []string
	// Parent and ParentColumns are set for a foreign key.
	Parent        Name
	ParentColumns []string
	// Violation is a query for one text, which names a row that breaks the constraint if there is one.
	Violation string
	// Unmarked says that the server does not record whether old rows meet it, so that one which does not makes nothing untrue.
	Unmarked bool `json:",omitempty"`
}

// Existing is a table that the target already has.
type Existing struct {
	Table   Table
	HasRows bool
	// Refusals say why penstock could not load it as it is: no transactions, no privilege.
	Refusals []Refusal
	// Reaches is set if a Session's writes would fire a trigger or change other rows, while nothing is set aside.
	Reaches *Refusal
	Proofs  []Proof
	// Analyze holds the statements that refresh its statistics after a load, if the server does not at once.
	Analyze []string
}

// Session is one connection, for one goroutine. It never reconnects. Its commits are durable, and
// the target's triggers and foreign keys do not act on the rows that it writes, unless Asides says so.
// The tables that it is given are the plan's target tables, and its rows are in their types.
type Session interface {
	// ID names the connection for Target.End, and never names a later one.
	ID() string
	// OpenLedger reports whether the ledger's storage exists, after making it if create is set.
	OpenLedger(ctx context.Context, create bool) (bool, error)
	// DropLedger removes that storage, which must exist, unless it holds a record of the kind.
	DropLedger(ctx context.Context, kind string) error
	Swapper
	Builder
	Watcher
	// Begin starts a transaction in which each statement sees what others have committed. It asks no server.
	Begin(ctx context.Context) (Tx, error)
	// Close rolls back what is open. A sound connection goes back to a pool, under a new ID if the old one was asked for.
	Close() error
}

// Builder changes the target's schema.
type Builder interface {
	// Build runs, in order, each step that is not done.
	Build(ctx context.Context, steps []Step) error
	// Drop removes the table if it exists, with the foreign keys that refer to it and, if it must,
	// the views that use it.
	Drop(ctx context.Context, table *Table) error
	// SetCounters sets the counters that the target has. Table and Column are the target's names.
	SetCounters(ctx context.Context, counters []Counter) error
	// Guard leaves the owner just these guards, on these tables and the others of their databases. Rows that are there are held
	// only to unique ones. It holds up queries only briefly, and fails as transient while a long transaction is in the way.
	Guard(ctx context.Context, owner string, tables []Guarded) error
}

// Watcher has the target notice other writers.
type Watcher interface {
	// Watch has every transaction of someone else's that writes to one of the tables leave a Record of the
	// migration, of the kind ForeignWrite, whose value is the table's number in decimal. It may be asked for
	// again, with all the tables. It returns those that the account or the server cannot watch.
	// MySQL and MariaDB leave no record of a TRUNCATE, nor of what a foreign key's action does to a child.
	Watch(ctx context.Context, migration string, tables map[Name]int) (unwatched []Name, err error)
	// Unwatch removes what Watch made for the migration on the tables that exist. It holds up their queries
	// only briefly, and fails as transient while a long transaction is in the way.
	Unwatch(ctx context.Context, migration string, tables []Name) error
}

// Tx is one transaction, over rows and the ledger alike. After an error it can only be rolled back.
type Tx interface {
	Rows
	Records
	// Without removes the asides, runs work, and then restores and validates them, all unseen by others.
	// Where DDL commits by itself, it fails with errors.ErrUnsupported unless there are none.
	Without(ctx context.Context, asides []Aside, work func() error) error
	Commit(ctx context.Context) error
	// Rollback does nothing after Commit.
	Rollback(ctx context.Context) error
}

// Rows writes and finds the rows of tables. A write that the server would clip, round or skip is an error.
type Rows interface {
	// Load inserts the rows that read emits, in buffers bounded by bytes, and returns the server's
	// count of them. An error from read is returned as it is.
	Load(ctx context.Context, table *Table, read func(Emit) error) (int64, error)
	// LoadWire is Load for the table's Wire format.
	LoadWire(ctx context.Context, table *Table, read func(io.Writer) error) (int64, error)
	// Upsert inserts each row, or replaces all columns of the one with its Key. No key comes twice. It
	// may fail with a Conflict if a unique value moves between the rows; it never changes another row.
	Upsert(ctx context.Context, table *Table, rows []Row) error
	// Write makes the changes in order, in few round trips however many tables they are of. It returns
	// the server's count of each one's Inserted, up to the one that fails.
	Write(ctx context.Context, changes ...Changes) ([]int64, error)
	// Delete removes the rows with these keys, if they are there.
	Delete(ctx context.Context, table *Table, keys []Key) error
	// DeleteEqual removes, for each of the rows, one that has the same bytes in all but its Computed columns. It returns how many it found.
	DeleteEqual(ctx context.Context, table *Table, rows []Row) (int64, error)
	// Clear removes the rows in a range. The range is open at both ends, or the key is one integer.
	// For LargeObjects it must come first in its transaction, and may commit a part of the removal.
	Clear(ctx context.Context, table *Table, keys Range) error
	// Find emits whole rows, exactly enough to write them back: those whose columns equal one of
	// values, and no more than limit of them if that is not zero.
	Find(ctx context.Context, table *Table, columns []int, values []Row, limit int, emit Emit) error
}

// Changes are those of one table, in this order: as for Delete, for Load and for Upsert. No two of the rows have one key.
type Changes struct {
	Table             *Table
	Deleted           []Key
	Inserted, Updated []Row
}
