package ledger

import (
	"testing"

	"github.com/penstock-db/penstock/drivers"
)

func TestALockedRecordIsAnsweredOnlyUnderAsStrongALock(t *testing.T) {
	record := func(key, value string) drivers.Record {
		return drivers.Record{Migration: "m", Kind: "k", Key: key, Value: []byte(value)}
	}
	h := held{}
	h.take(drivers.Shared, []drivers.Record{record("a", "1")})
	h.take(drivers.Exclusive, []drivers.Record{record("b", "2")})
	h.take(drivers.Shared, []drivers.Record{record("b", "2")})
	h.put(record("b", "3"))
	h.put(record("c", "4"))
	for _, c := range []struct {
		lock drivers.Lock
		keys []string
		want string
	}{
		{drivers.Shared, []string{"b", "a", "b"}, "13"},
		{drivers.Exclusive, []string{"b"}, "3"},
		{drivers.Exclusive, []string{"a", "b"}, ""},
		{drivers.Shared, []string{"a", "c"}, ""},
		{drivers.Shared, nil, ""},
	} {
		got := ""
		records, locked := h.answer(drivers.Ask{Migration: "m", Kinds: []string{"k"}, Keys: c.keys, Lock: c.lock})
		for _, r := range records {
			got += string(r.Value)
		}
		if got != c.want || locked != (c.want != "") {
			t.Errorf("%+v: got %q, %t", c, got, locked)
		}
	}
}
