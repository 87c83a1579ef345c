// Package follow tests migrations of a live source from end to end. Each race is forced into its
// order with the binary's fault points.
package follow
