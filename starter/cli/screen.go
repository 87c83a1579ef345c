package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// screen is standard error. On a terminal it keeps a block of lines at the bottom, below all that is written.
type screen struct {
	file     *os.File
	terminal bool

	mu    sync.Mutex
	block []string
}

func newScreen(file *os.File) *screen {
	return &screen{file: file, terminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"} //nolint:gosec // a descriptor is small
}

// Write puts whole lines above the block.
func (s *screen) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(lines), s.paint(string(lines), s.block)
}

func (s *screen) say(format string, args ...any) {
	_, _ = s.Write([]byte(printable(fmt.Sprintf(format, args...)) + "\n"))
}

// draw replaces the block.
func (s *screen) draw(block []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(block)+len(s.block) > 0 {
		_ = s.paint("", block)
	}
}

func (s *screen) paint(above string, block []string) error {
	text := above
	if len(s.block) > 0 {
		text = fmt.Sprintf("\x1b[%dF\x1b[J", len(s.block)) + text
	}
	if len(block) > 0 {
		// With wrapping off, each line takes one row, however narrow the terminal.
		text += "\x1b[?7l" + printable(strings.Join(block, "\n")) + "\x1b[?7h\n"
	}
	s.block = block
	_, err := s.file.WriteString(text)
	return err
}

func (s *screen) height() int {
	if _, height, err := term.GetSize(int(s.file.Fd())); err == nil && height > 0 { //nolint:gosec // a descriptor is small
		return height
	}
	return 24
}

// printable keeps a name or a value from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
