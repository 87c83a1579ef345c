// Package defect breaks the copy's readers on purpose, so that tests can show that the verifier
// does not share their mistakes. It does nothing unless the binary is built with -tags faults.
package defect

import (
	"strconv"
	"time"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/internal/fault"
)

// Reading returns emit, behind whichever defect is switched on.
func Reading(table *drivers.Table, emit drivers.Emit) drivers.Emit {
	switch {
	case fault.On("read-drops-tail"):
		var held drivers.Row
		return func(row drivers.Row) (err error) {
			if held != nil {
				err = emit(held)
			}
			held = row.Clone()
			return err
		}
	case fault.On("read-rounds-float"):
		return altering(table, drivers.Float, emit, func(value string) string {
			number, _ := strconv.ParseFloat(value, 64)
			return strconv.FormatFloat(number, 'g', 15, 64)
		})
	case fault.On("read-shifts-zone"):
		return altering(table, drivers.Instant, emit, func(value string) string {
			instant, _ := time.Parse(time.DateTime, value)
			return instant.Add(time.Hour).Format(time.DateTime + ".999999")
		})
	}
	return emit
}

func altering(table *drivers.Table, kind drivers.Kind, emit drivers.Emit, alter func(string) string) drivers.Emit {
	return func(row drivers.Row) error {
		for at, value := range row {
			if value != nil && table.Columns[at].Type.Kind == kind {
				row[at] = []byte(alter(string(value)))
			}
		}
		return emit(row)
	}
}
