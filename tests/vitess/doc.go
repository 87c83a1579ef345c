// Package vitess tests migrations from and to a real Vitess cluster.
package vitess
