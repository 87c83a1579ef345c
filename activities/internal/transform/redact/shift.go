package redact

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/penstock-db/penstock/drivers"
)

var errShift = errors.New("holds a date that shift:days cannot move within the years 1 to 9999")

// shiftDays moves every date by N days, and so keeps order and distances.
func shiftDays(arguments string, column drivers.Type) (Rule, error) {
	const calendarDays = 3_652_058
	days, err := strconv.Atoi(arguments)
	switch {
	case err != nil || days == 0 || days < -calendarDays || days > calendarDays:
		return Rule{}, errors.New("needs a number of days other than 0, as in shift:days:-30")
	case column.Kind != drivers.Date && column.Kind != drivers.Timestamp && column.Kind != drivers.Instant:
		return Rule{}, fmt.Errorf("works on dates and timestamps, not on the type %s", column.Native)
	}
	return Rule{Kind: column.Kind, Distinct: 1, apply: func(out, value []byte) ([]byte, error) {
		// These say nothing about anyone. The zero date goes on to its own policy.
		if bytes.HasPrefix(value, []byte("0000-00-00")) || bytes.HasSuffix(value, []byte("infinity")) {
			return append(out, value...), nil
		}
		end := min(len(value), len(time.DateOnly))
		day, err := time.Parse(time.DateOnly, string(value[:end]))
		if err != nil || day.Year() < 1 {
			if column.Holds.Has(drivers.ZeroDate) {
				return append(out, "0000-00-00 00:00:00"[:min(len(value), len(time.DateTime))]...), nil
			}
			return nil, errShift
		}
		if day = day.AddDate(0, 0, days); day.Year() < 1 || day.Year() > 9999 || bytes.HasSuffix(value, []byte("BC")) {
			return nil, errShift
		}
		return append(day.AppendFormat(out, time.DateOnly), value[end:]...), nil
	}}, nil
}
