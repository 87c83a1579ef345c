// Package tests holds the end-to-end tests of the copy and the cutover. Each runs the real
// binary against real servers. docs/testing.md describes the rest of this folder.
package tests
