package scan

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"github.com/penstock-db/penstock/drivers"
)

// digest stands for a constraint and one key under it.
type digest [16]byte

// entry says that a row has a key under a constraint.
type entry struct {
	digest     digest
	constraint uint32
	parent     bool
	// row is the source's key of the row, if it may be shown, or else its place in a file.
	row drivers.Key
}

const (
	parts     = 256
	blockSize = 32 << 10
	// An entry is written as its digest, constraint, size of row and parent flag, then the row.
	headSize = len(digest{}) + 4 + 4 + 1
)

// entries deals entries into parts by their digest, so that one part at a time can be matched in memory.
// Full blocks go to a file that has no name, so nothing outlives the process.
type entries struct {
	mutex   sync.Mutex
	open    [parts][]byte
	written [parts][]block
	file    *os.File
	size    int64
}

type block struct {
	offset int64
	size   int
}

func (s *entries) add(all []entry) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, e := range all {
		part, flag := e.digest[0], byte(0)
		if e.parent {
			flag = 1
		}
		open := binary.LittleEndian.AppendUint32(append(s.open[part], e.digest[:]...), e.constraint)
		open = append(append(binary.LittleEndian.AppendUint32(open, uint32(len(e.row))), flag), e.row...)
		if len(open) >= blockSize {
			if err := s.write(part, open); err != nil {
				return fmt.Errorf("cannot keep the scanned keys in a temporary file (TMPDIR chooses the folder): %w", err)
			}
			open = open[:0]
		}
		s.open[part] = open
	}
	return nil
}

func (s *entries) write(part byte, data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "penstock-scan-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	_, err = s.file.Write(data)
	s.written[part] = append(s.written[part], block{offset: s.size, size: len(data)})
	s.size += int64(len(data))
	return err
}

// each visits the entries of a part, once all have been added.
func (s *entries) each(part int, visit func(entry)) error {
	for _, b := range s.written[part] {
		data := make([]byte, b.size)
		if _, err := s.file.ReadAt(data, b.offset); err != nil {
			return err
		}
		decode(data, visit)
	}
	decode(s.open[part], visit)
	return nil
}

func decode(data []byte, visit func(entry)) {
	for len(data) > 0 {
		numbers := data[len(digest{}):]
		end := headSize + int(binary.LittleEndian.Uint32(numbers[4:]))
		visit(entry{
			digest: digest(data), constraint: binary.LittleEndian.Uint32(numbers),
			parent: numbers[8] == 1, row: drivers.Key(data[headSize:end]),
		})
		data = data[end:]
	}
}

func (s *entries) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
