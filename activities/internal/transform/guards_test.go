package transform_test

import (
	"slices"
	"testing"

	"github.com/penstock-db/penstock/activities/internal/transform"
	"github.com/penstock-db/penstock/drivers"
)

func TestGuardsCoverWhatTheSourceCouldNotHold(t *testing.T) {
	for _, c := range []struct {
		live, fenced drivers.Type
		want         []string
	}{
		{integer(32, false), integer(32, false), nil},
		{integer(16, false), integer(32, false), nil},
		{integer(64, false), integer(32, true), []string{"0 to 4294967295"}},
		{integer(32, true), integer(32, false), []string{"up to 2147483647"}},
		{myBoolean, boolean, []string{"0 to 1"}},
		{boolean, myBoolean, nil},
		{float8, myDouble, []string{"a finite number"}},
		{text, varchar(5), []string{"up to 5 characters"}},
		{varchar(5), text, nil},
		{text, myText, []string{"up to 255 bytes"}},
		{text, myEnum, []string{"the source's labels"}},
		{bytea, binary16, []string{"just 16 bytes"}},
	} {
		table := pair(c.live, c.fenced)
		table.Back = true
		guards, open := transform.Guards(table)
		var says []string
		for _, guard := range guards {
			says = append(says, guard.Says)
		}
		if !slices.Equal(says, c.want) || open != nil {
			t.Errorf("%s to %s: got %q and %q open, want %q", c.live.Native, c.fenced.Native, says, open, c.want)
		}
	}
}

func TestARuleThatOnlyTheSourceHasIsGuardedOrNamed(t *testing.T) {
	const name = "v"
	unique := func(index string, part drivers.IndexPart, where string) drivers.Table {
		return drivers.Table{Indexes: []drivers.Index{{Name: index, Unique: true, Parts: []drivers.IndexPart{part}, Where: where}}}
	}
	check := func(rule, expression string) drivers.Table {
		return drivers.Table{Checks: []drivers.Check{{Name: rule, Expression: expression}}}
	}
	whole, prefix := drivers.IndexPart{Column: name}, drivers.IndexPart{Column: name, Prefix: 3}
	for what, c := range map[string]struct {
		live, fenced  drivers.Table
		guarded, open bool
	}{
		"a key on both sides":         {live: unique("a", whole, ""), fenced: unique("b", whole, "")},
		"a key that the target lacks": {fenced: unique("b", whole, ""), guarded: true},
		"a key of some rows":          {live: unique("a", whole, name+" > ''"), fenced: unique("b", whole, ""), guarded: true},
		"a key of a prefix":           {live: unique("a", whole, ""), fenced: unique("b", prefix, ""), guarded: true},
		"a prefix as an expression":   {live: unique("a", drivers.IndexPart{Expression: "left(" + name + ", 3)"}, ""), fenced: unique("b", prefix, "")},
		"a partial key of the source": {fenced: unique("b", whole, name+" > ''"), open: true},
		"a translated check":          {live: check("t_short", "length("+name+") < 9"), fenced: check("Short", "char_length("+name+") < 9")},
		"a check that was lost":       {live: check("other", name+" <> ''"), fenced: check("short", "char_length("+name+") < 9"), open: true},
	} {
		table := pair(text, text)
		table.Back = true
		table.From.Indexes, table.From.Checks, table.To.Indexes, table.To.Checks = c.live.Indexes, c.live.Checks, c.fenced.Indexes, c.fenced.Checks
		if guards, open := transform.Guards(table); (guards != nil) != c.guarded || (open != nil) != c.open {
			t.Errorf("%s: got %+v, and %q open", what, guards, open)
		}
	}
}
