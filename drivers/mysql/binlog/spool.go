package binlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
)

const spoolMemory = 4 << 20

// spool holds events that may yet be rolled back. What exceeds its memory goes to a file with no name.
type spool struct {
	file   *os.File
	stored int64
	tail   []byte
}

func (s *spool) size() int64 { return s.stored + int64(len(s.tail)) }

func (s *spool) add(event rawEvent) error {
	if s.tail = append(s.tail, event...); len(s.tail) < spoolMemory {
		return nil
	}
	if s.file == nil {
		var err error
		if s.file, err = os.CreateTemp("", "penstock-"); err != nil {
			return fmt.Errorf("holding a large transaction: %w", err)
		}
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed, close does it
	}
	if _, err := s.file.WriteAt(s.tail, s.stored); err != nil {
		return fmt.Errorf("holding a large transaction: %w", err)
	}
	s.stored, s.tail = s.size(), s.tail[:0]
	return nil
}

// cut drops what was added since the spool had this size.
func (s *spool) cut(size int64) {
	s.stored = min(s.stored, size)
	s.tail = s.tail[:size-s.stored]
}

// drain gives each event to take, and closes the spool.
func (s *spool) drain(take func(rawEvent) error) error {
	defer s.close()
	var events io.Reader = bytes.NewReader(s.tail)
	if s.file != nil {
		events = io.MultiReader(bufio.NewReader(io.NewSectionReader(s.file, 0, s.stored)), events)
	}
	return readEvents(events, take)
}

func (s *spool) close() {
	if s != nil && s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
}
