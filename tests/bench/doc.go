// Package bench times penstock beside the databases' own tools. Each row of the printed table
// is a Go benchmark, which `make bench` runs once. docs/testing.md has the flags.
package bench
