//go:build !faults

package fault

import "context"

// At is a point at which a test may hold, fail or kill the process.
func At(context.Context, string) error { return nil }

// On reports whether a test has switched on the named deliberate defect.
func On(string) bool { return false }
