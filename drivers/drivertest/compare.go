package drivertest

import (
	"slices"
	"strings"
	"testing"
)

// WantSameTexts names each definition that only one side has.
func WantSameTexts(t testing.TB, source, target []string) {
	t.Helper()
	only := func(side string, these, those []string) {
		t.Helper()
		for _, text := range these {
			if !slices.ContainsFunc(those, func(other string) bool { return strings.TrimSpace(other) == strings.TrimSpace(text) }) {
				t.Errorf("only the %s has:\n%s", side, strings.TrimSpace(text))
			}
		}
	}
	if len(source) == 0 {
		t.Error("there is nothing to compare")
	}
	only("source", source, target)
	only("target", target, source)
}

// WantNotes wants a note with each of the phrases, and no other.
func WantNotes(t testing.TB, notes []string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, phrase) }) {
			t.Errorf("no note says %q", phrase)
		}
	}
	for _, note := range notes {
		if !slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(note, phrase) }) {
			t.Errorf("unexpected note: %s", note)
		}
	}
}
