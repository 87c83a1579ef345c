package scan

import (
	"crypto/sha256"
	"strconv"
	"testing"

	"github.com/penstock-db/penstock/drivers"
)

func TestEntriesComeBackFromTheFile(t *testing.T) {
	const count = 2 * parts * blockSize / headSize
	made := func(i int) entry {
		name := strconv.Itoa(i)
		sum := sha256.Sum256([]byte(name))
		return entry{digest: digest(sum[:]), constraint: uint32(i), parent: i%2 == 0, row: drivers.Key(name)}
	}
	var all entries
	defer all.close()
	for i := range count {
		if err := all.add([]entry{made(i)}); err != nil {
			t.Fatal(err)
		}
	}
	seen := make([]int, count)
	for part := range parts {
		err := all.each(part, func(e entry) {
			if seen[e.constraint]++; e != made(int(e.constraint)) || int(e.digest[0]) != part {
				t.Fatalf("part %d gives %+v", part, e)
			}
		})
		if err != nil || len(all.written[part]) == 0 {
			t.Fatalf("part %d has %d blocks in the file: %v", part, len(all.written[part]), err)
		}
	}
	for i, times := range seen {
		if times != 1 {
			t.Fatalf("entry %d came %d times", i, times)
		}
	}
}
