package binlog

import "testing"

func TestOffsetsPassFourGiB(t *testing.T) {
	s := stream{here: place{"binlog.999999", 1<<32 - 100}}
	s.advance(50)
	s.advance(20) // an old header, as in a heartbeat
	if s.here.offset != 1<<32+50 {
		t.Fatalf("offset %d", s.here.offset)
	}
	log, wrapped := &Log{}, position{at: s.here, entry: entry{s.here, noGTIDs}}.text()
	if !log.Reached(wrapped, "binlog.999999:4000000000") || log.Reached(wrapped, "binlog.1000000:4") {
		t.Errorf("%s is out of order", wrapped)
	}
}
