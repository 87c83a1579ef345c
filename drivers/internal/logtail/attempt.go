package logtail

import (
	"fmt"
	"strings"
)

const attemptWord = "attempt "

// Stamp is the text by which a fence on the source tells which attempt set it.
func Stamp(attempt int) string { return fmt.Sprint(attemptWord, attempt) }

// Attempt finds a Stamp in a text. It is zero if there is none.
func Attempt(text string) (attempt int) {
	_, number, _ := strings.Cut(text, attemptWord)
	_, _ = fmt.Sscanf(number, "%d", &attempt)
	return attempt
}
