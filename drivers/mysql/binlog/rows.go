package binlog

import (
	"slices"
	"strings"

	wire "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/penstock-db/penstock/drivers"
)

// The flags of a rows event.
const (
	// endsStatement marks its statement's last.
	endsStatement = 1
	// noForeignKeyChecks says that its session had foreign_key_checks = 0.
	noForeignKeyChecks = 2
	// sqlForeignKeys says that the server carried out cascades above InnoDB, and logged their rows, as MySQL does from 9.6 on.
	// A restart can turn that off, so each event is asked.
	sqlForeignKeys = 16
)

// rowsOp returns what a rows event does, and 0 for any other event.
func rowsOp(kind replication.EventType) drivers.Op {
	switch kind {
	case replication.WRITE_ROWS_EVENTv1, replication.WRITE_ROWS_EVENTv2, replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1:
		return drivers.Insert
	case replication.UPDATE_ROWS_EVENTv1, replication.UPDATE_ROWS_EVENTv2, replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1,
		replication.PARTIAL_UPDATE_ROWS_EVENT:
		return drivers.Update
	case replication.DELETE_ROWS_EVENTv1, replication.DELETE_ROWS_EVENTv2, replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1:
		return drivers.Delete
	}
	return 0
}

// apply sends what a table map, a rows event or a statement of a committed transaction means.
func (s *stream) apply(raw rawEvent) error {
	if raw.kind() == replication.TABLE_MAP_EVENT {
		return s.mapTable(raw)
	}
	op := rowsOp(raw.kind())
	if op == 0 {
		effect, err := s.classify(raw)
		if err != nil {
			return err
		}
		return s.report(effect)
	}
	t := s.mapped[tableID(raw)]
	if t == nil || t.stale {
		return nil
	}
	// The library's text of a document is not the server's, so it is asked for the stored bytes.
	// It can step over the differences of a partial update only if it knows the columns as JSON.
	partial := raw.kind() == replication.PARTIAL_UPDATE_ROWS_EVENT
	for i, c := range t.columns {
		if c.binaryJSON && partial {
			t.logged.ColumnType[i] = wire.MYSQL_TYPE_JSON
		} else if c.binaryJSON {
			t.logged.ColumnType[i] = wire.MYSQL_TYPE_BLOB
		}
	}
	event, err := s.parse(raw)
	if t.keysOnly {
		return s.sendKeys(t, event)
	}
	if err != nil {
		return s.stale(t, "its rows in the log cannot be decoded")
	}
	rows := event.(*replication.RowsEvent)
	cascaded := rows.Flags&sqlForeignKeys != 0 && !s.log.db.MariaDB()
	// A cascade's own rows are logged as unchecked too, before the parent's. An unchecked session shows by its statement's last event.
	ofCascade := cascaded && op != drivers.Insert && len(t.ForeignKeys) > 0 && rows.Flags&endsStatement == 0
	for i := 0; i < len(rows.Rows) && !t.stale; i++ {
		change := drivers.Event{Op: op, Table: t.index, Cascaded: cascaded, NoCascade: rows.Flags&noForeignKeyChecks != 0 && !ofCascade}
		var exact bool
		if op != drivers.Insert {
			change.Old, change.OldAbsent, _ = t.image(rows.Rows[i], rows.SkippedColumns[i], partial)
		}
		if op == drivers.Update {
			i++
		}
		if op != drivers.Delete {
			change.New, change.NewAbsent, exact = t.image(rows.Rows[i], rows.SkippedColumns[i], partial)
		}
		if err := s.sendChange(t, change, exact || op == drivers.Delete); err != nil {
			return err
		}
	}
	return nil
}

// sendChange sends a change. If its new values are not exact, the row is then read from the source,
// by the copy's reader, which also has the last word on a value that cannot be carried.
func (s *stream) sendChange(t *table, change drivers.Event, exact bool) error {
	lacksKey := func(absent []bool) bool {
		return absent != nil && slices.ContainsFunc(t.Key, func(at int) bool { return absent[at] })
	}
	// MariaDB may log a REPLACE as an update, and a partial image then leaves out the columns that went back to their defaults.
	mayReplace := change.Op == drivers.Update && change.NewAbsent != nil && len(t.Key) > 0 && s.log.db.MariaDB()
	if lacksKey(change.OldAbsent) ||
		lacksKey(change.NewAbsent) && (change.Op == drivers.Insert || change.New == nil || mayReplace && mayResetKey(t.Table, change.NewAbsent)) {
		return s.stale(t, "the log holds a change of it without a usable key (binlog_row_image)")
	}
	if change.Op == drivers.Update && change.NewAbsent != nil {
		for _, at := range t.Key {
			if change.NewAbsent[at] {
				change.New[at], change.NewAbsent[at] = change.Old[at], false
			}
		}
		if !slices.Contains(change.NewAbsent, true) {
			change.NewAbsent = nil
		}
	}
	if exact && (!mayReplace || change.NewAbsent == nil) {
		return s.send(change)
	}
	touch := drivers.Event{Op: drivers.Touch, Table: t.index, Old: change.New.Clone(), OldAbsent: slices.Clone(change.NewAbsent)}
	if change.Op == drivers.Update {
		// The update goes first, for what it does to the old key and to children.
		if err := s.send(change); err != nil {
			return err
		}
	}
	return s.send(touch)
}

// mayResetKey reports whether a REPLACE could have met the row by another unique index, and given it the defaults for the
// key columns that its image lacks. A default that is an expression would be in the image.
func mayResetKey(table *drivers.Table, absent []bool) bool {
	for _, at := range table.Key {
		value := table.Columns[at].Default
		if absent[at] && (value == "" || strings.HasSuffix(value, ")")) {
			return false
		}
	}
	return slices.ContainsFunc(table.Indexes, func(index drivers.Index) bool {
		return index.Unique && !index.Primary && slices.ContainsFunc(index.Parts, func(part drivers.IndexPart) bool {
			at := table.Column(part.Column)
			return at < 0 || !absent[at]
		})
	})
}

// image converts one row image. A value that cannot be converted counts as absent, and the image
// as not exact. If that is a key's value, there is no row.
func (t *table) image(values []any, skipped []int, partial bool) (row drivers.Row, absent []bool, exact bool) {
	row, exact = make(drivers.Row, len(t.Columns)), true
	leaveOut := func(at int) {
		if absent == nil {
			absent = make([]bool, len(row))
		}
		absent[at] = true
	}
	size := 1
	for _, value := range values {
		size += sizeOf(value)
	}
	buffer := make([]byte, 0, size)
	keyed := true
	for at := range row {
		isSkipped := len(skipped) > 0 && skipped[0] == at
		if isSkipped {
			skipped = skipped[1:]
		}
		switch {
		case t.Columns[at].Computed && !slices.Contains(t.Key, at):
		case isSkipped:
			leaveOut(at)
		case values[at] == nil:
		case partial && t.columns[at].binaryJSON:
			leaveOut(at)
			exact = false
		default:
			start := len(buffer)
			grown, ok := t.appendValue(buffer, at, values[at])
			if !ok {
				leaveOut(at)
				exact, keyed = false, keyed && !slices.Contains(t.Key, at)
				continue
			}
			buffer, row[at] = grown, grown[start:len(grown):len(grown)]
		}
	}
	if !keyed {
		return nil, absent, false
	}
	return row, absent, exact
}
