package plan

import (
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

// Mirror is a plan inverted: where the target's tables, columns and sequences go on the way back. From is the target's side.
type Mirror struct {
	Tables []Mirrored `json:"tables"`
	// LeftOut are the other tables that the target had at the cutover.
	LeftOut   []drivers.Name     `json:"left_out,omitempty"`
	Sequences []MirroredSequence `json:"sequences,omitempty"`
	// ExcludeTable and ExcludeColumn are the spec's. They apply to what the target has gained since.
	ExcludeTable  []string `json:"exclude_table,omitempty"`
	ExcludeColumn []string `json:"exclude_column,omitempty"`
}

// Mirrored is one table of a Mirror.
type Mirrored struct {
	From drivers.Name `json:"from"`
	To   drivers.Name `json:"to"`
	// Columns gives the source's name for each of the target's. It is empty for one that does not return.
	Columns  map[string]string `json:"columns"`
	TimeZone string            `json:"time_zone,omitempty"`
	ZeroDate string            `json:"zero_date,omitempty"`
	TextNUL  string            `json:"text_nul,omitempty"`
	// Orphaned names the source's tables in which some of its rows had no parent when they left.
	Orphaned []drivers.Name `json:"orphaned,omitempty"`
}

// MirroredSequence is a sequence. Table stands for it on a target that has none.
type MirroredSequence struct {
	From  drivers.Name   `json:"from"`
	To    drivers.Name   `json:"to"`
	Step  int64          `json:"step"`
	Table *drivers.Table `json:"table,omitempty"`
}

// Invert inverts the tables of a plan. has lists all the target's tables, as a source shows them.
func Invert(forward []*Table, has []drivers.Table) Mirror {
	var m Mirror
	mirrored := map[drivers.Name]bool{}
	for _, table := range forward {
		found := findTable(has, table.To.Name)
		if found == nil {
			found = &table.To // the plan of the way back misses it
		}
		next := Mirrored{
			From: found.Name, To: table.From.Name, Columns: map[string]string{},
			TimeZone: table.TimeZone, ZeroDate: table.ZeroDate, TextNUL: table.TextNUL,
		}
		for _, column := range found.Columns {
			next.Columns[column.Name] = ""
		}
		for at, column := range table.From.Columns {
			// The source would compute another value than the one that the target has kept.
			if to := table.To.Columns[at]; column.Generated == "" || to.Generated != "" {
				next.Columns[to.Name] = column.Name
			}
		}
		m.Tables, mirrored[found.Name] = append(m.Tables, next), true
	}
	for _, table := range has {
		if !mirrored[table.Name] {
			m.LeftOut = append(m.LeftOut, table.Name)
		}
	}
	return m
}

// AddSequences pairs the sequences of the source's counters with those of the same counters after NameSequences.
func (m *Mirror) AddSequences(own, named []drivers.Counter, has []drivers.Table) {
	for i, counter := range own {
		if name := named[i].Sequence; name.Name != "" && m.Sequence(name).Name == "" {
			pair := MirroredSequence{From: name, To: counter.Sequence, Step: counter.Step}
			if table := findTable(has, name); table != nil && len(table.Columns) == 1 && slices.Contains(m.LeftOut, table.Name) {
				pair.Table = table
			}
			m.Sequences = append(m.Sequences, pair)
		}
	}
}

// Sequence returns the source's name for one of the target's sequences, which is empty if it has none.
func (m *Mirror) Sequence(name drivers.Name) drivers.Name {
	if pair := find(m.Sequences, name, func(s *MirroredSequence) drivers.Name { return s.From }); pair != nil {
		return pair.To
	}
	return drivers.Name{}
}

// Returned is Sequence, but takes one that the target has gained for the source's of the same name.
func (m *Mirror) Returned(sequence drivers.Name) drivers.Name {
	if own := m.Sequence(sequence); own.Name != "" || sequence.Name == "" {
		return own
	}
	return m.place(sequence)
}

// Table returns the entry for one of the target's tables, or nil.
func (m *Mirror) Table(name drivers.Name) *Mirrored {
	if at := slices.IndexFunc(m.Tables, func(t Mirrored) bool { return t.From == name }); at >= 0 {
		return &m.Tables[at]
	}
	return nil
}

func findTable(tables []drivers.Table, name drivers.Name) *drivers.Table {
	return find(tables, name, func(t *drivers.Table) drivers.Name { return t.Name })
}

// find takes the exact name if it is there. A server may fold a name, and shows no schema for its only database.
func find[T any](list []T, name drivers.Name, nameOf func(*T) drivers.Name) (found *T) {
	for i := range list {
		other := nameOf(&list[i])
		if other == name {
			return &list[i]
		}
		if strings.EqualFold(other.String(), name.String()) || other.Schema == "" && strings.EqualFold(other.Name, name.Name) {
			found = &list[i]
		}
	}
	return found
}

// place returns the source's name for what the target has gained: its own, beside its neighbours.
func (m *Mirror) place(name drivers.Name) drivers.Name {
	for _, table := range m.Tables {
		if table.From.Schema == name.Schema {
			return drivers.Name{Schema: table.To.Schema, Name: name.Name}
		}
	}
	return name
}

// leavesOut reports whether one of the target's tables does not return.
func (m *Mirror) leavesOut(name drivers.Name) bool {
	return m.Table(name) == nil && (slices.Contains(m.LeftOut, name) || matchesAny(m.ExcludeTable, name))
}

// unreturned lists the columns of one of the target's tables that do not return.
func (m *Mirror) unreturned(table *drivers.Table) (names []string) {
	var known map[string]string
	if mirrored := m.Table(table.Name); mirrored != nil {
		known = mirrored.Columns
	}
	for _, column := range table.Columns {
		to, old := known[column.Name]
		if old && to == "" || !old && slices.ContainsFunc(m.ExcludeColumn, func(pattern string) bool { return namesColumn(pattern, table, column) }) {
			names = append(names, column.Name)
		}
	}
	return names
}
