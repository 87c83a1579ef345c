package schema

import (
	"slices"
	"testing"

	"github.com/penstock-db/penstock/drivers"
)

func TestOnlyCountersThatStandAsPresetAreLeftOut(t *testing.T) {
	counter := func(table, value string, used bool) drivers.Counter {
		return drivers.Counter{Table: drivers.Name{Name: table}, Column: "id", Value: value, Used: used, Step: 1}
	}
	var preset []string
	for _, c := range []drivers.Counter{counter("still", "7", true), counter("up", "7", true), counter("first", "1", false), counter("rows", "", false)} {
		preset = append(preset, digest(c))
	}
	var left []string
	for _, c := range moved([]drivers.Counter{
		counter("still", "7", true), counter("up", "8", true), counter("first", "1", true), counter("rows", "", false), counter("new", "7", true),
	}, preset) {
		left = append(left, c.Table.Name)
	}
	if want := []string{"up", "first", "rows", "new"}; !slices.Equal(left, want) {
		t.Errorf("got %v, want %v", left, want)
	}
}
