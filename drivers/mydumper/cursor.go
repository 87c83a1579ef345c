package mydumper

import (
	"bytes"
	"strings"
)

// cursor reads one statement. Each method first skips white space and pure comments, and moves
// on only if it finds what it reads.
type cursor struct {
	text []byte
	at   int
	// offset is the place of text in its file.
	offset int64
	*session
	// scratch holds the strings that had escapes.
	scratch []byte
}

func (c *cursor) flawAt(at int, what string) *flaw {
	return flawAt(c.offset+int64(at), c.text[at:], what)
}

func (c *cursor) flaw(what string) *flaw { return c.flawAt(c.at, what) }

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }

func isDigit(b byte) bool { return b-'0' <= 9 }

func inWord(b byte) bool { return isDigit(b) || b|0x20-'a' <= 'z'-'a' || b == '_' || b == '$' }

// commentSize is zero if text starts with no comment, and negative if that is never closed.
func commentSize(text []byte) int {
	switch {
	case text[0] == '#', text[0] == '-' && len(text) > 2 && text[1] == '-' && isSpace(text[2]), string(text) == "--":
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			return end
		}
		return len(text)
	case text[0] == '/' && len(text) > 1 && text[1] == '*':
		if end := bytes.Index(text[2:], []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
		return -1
	}
	return 0
}

func executable(comment []byte) bool {
	return bytes.HasPrefix(comment, []byte("/*!")) || bytes.HasPrefix(comment, []byte("/*M!"))
}

// skip returns the next byte that matters, or zero at the end.
func (c *cursor) skip() byte {
	for c.at < len(c.text) {
		switch b := c.text[c.at]; b {
		case ' ', '\n', '\r', '\t':
			c.at++
		case '#', '-', '/':
			size := commentSize(c.text[c.at:])
			if size <= 0 || executable(c.text[c.at:]) {
				return b
			}
			c.at += size
		default:
			return b
		}
	}
	return 0
}

func (c *cursor) done() bool { return c.skip() == 0 && c.at == len(c.text) }

func (c *cursor) symbol(b byte) bool {
	if c.skip() != b {
		return false
	}
	c.at++
	return true
}

func (c *cursor) word() []byte {
	c.skip()
	start := c.at
	for c.at < len(c.text) && inWord(c.text[c.at]) {
		c.at++
	}
	return c.text[start:c.at]
}

// keywords reads all of the words, which spaces separate, or none.
func (c *cursor) keywords(words string) bool {
	c.skip()
	start := c.at
	for word := range strings.SplitSeq(words, " ") {
		if !strings.EqualFold(string(c.word()), word) {
			c.at = start
			return false
		}
	}
	return true
}

// name reads a name. Where only a name can stand, double quotes mark one in any SQL mode.
func (c *cursor) name() (string, bool) {
	if quote := c.skip(); quote == '`' || quote == '"' {
		name := c.unquote()
		return string(name), len(name) > 0
	}
	word := c.word()
	return string(word), len(word) > 0 && !isDigit(word[0])
}

// literal reads a string, or returns nil.
func (c *cursor) literal() []byte {
	if quote := c.skip(); quote == '\'' || quote == '"' && !c.ansiQuotes {
		return c.unquote()
	}
	return nil
}

// quotedSize returns the size of the quoted text at the start, negative if it is never closed, and
// whether the bytes between the quotes stand for themselves.
func quotedSize(text []byte, escapes bool) (size int, plain bool) {
	quote := text[0]
	end := bytes.IndexByte(text[1:], quote) + 1
	if end == 0 {
		return -1, false
	}
	if (end+1 == len(text) || text[end+1] != quote) && (!escapes || bytes.IndexByte(text[1:end], '\\') < 0) {
		return end + 1, true
	}
	for at := 1; at < len(text); at++ {
		if b := text[at]; b == '\\' && escapes || b == quote && at+1 < len(text) && text[at+1] == quote {
			at++
		} else if b == quote {
			return at + 1, false
		}
	}
	return -1, false
}

func (c *cursor) unquote() []byte {
	quote := c.text[c.at]
	escapes := c.escapes(quote)
	size, plain := quotedSize(c.text[c.at:], escapes)
	if size < 0 {
		return nil
	}
	inner := c.text[c.at+1 : c.at+size-1 : c.at+size-1]
	if c.at += size; plain {
		return inner
	}
	out, start := c.scratch, len(c.scratch)
	for at := 0; at < len(inner); at++ {
		b := inner[at]
		if b == quote {
			at++
		} else if b == '\\' && escapes {
			at++
			// These keep their backslash, for the sake of LIKE.
			if inner[at] == '%' || inner[at] == '_' {
				out = append(out, b)
			}
			b = unescape(inner[at])
		}
		out = append(out, b)
	}
	c.scratch = out
	return out[start:len(out):len(out)]
}

// unescape returns what a byte stands for after the escape character.
func unescape(b byte) byte {
	switch b {
	case '0':
		return 0
	case 'b':
		return '\b'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	case 'Z':
		return 0x1a
	}
	return b
}
