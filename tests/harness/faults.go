package harness

import (
	"os"
	"path/filepath"
)

// Action is what the binary does at an armed point of internal/fault.
type Action string

// The actions.
const (
	Hold   Action = "wait" // every caller stays at the point until Release
	Fail   Action = "fail" // the point returns an error, once
	Die    Action = "kill" // the process kills itself, once
	Defect Action = "on"   // switches on a deliberate defect, until Release
)

// Arm sets the point's action, for the processes that run now and for later ones.
func (m *Migration) Arm(point string, action Action) {
	m.t.Helper()
	file := filepath.Join(m.faults, point)
	must(m.t, os.RemoveAll(file+".reached"))
	must(m.t, os.WriteFile(file+".new", []byte(action), 0o600))
	must(m.t, os.Rename(file+".new", file))
}

// Release disarms the point, and lets go whatever it holds.
func (m *Migration) Release(point string) {
	m.t.Helper()
	must(m.t, os.RemoveAll(filepath.Join(m.faults, point)))
}

// Hit reports whether the point has been reached since it was armed.
func (m *Migration) Hit(point string) bool {
	_, err := os.Stat(filepath.Join(m.faults, point+".reached"))
	return err == nil
}

// AwaitHit waits until the armed point is reached, and fails the test if `migrate` ends first.
func (m *Migration) AwaitHit(point string) {
	m.t.Helper()
	poll(func() bool { return m.Hit(point) || m.Command != nil && !m.Running() })
	if !m.Hit(point) {
		m.t.Fatalf("the point %s was not reached (is the binary built with -tags faults?):\n%s", point, m.log())
	}
}
