// Package fault marks the points at which tests force an order of events.
// The points do nothing unless the binary is built with -tags faults.
package fault
