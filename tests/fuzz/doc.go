// Package fuzz is the convergence fuzzer: whatever an application does to the source, and whatever
// befalls the worker, the target must end equal.
//
// A seed fixes a family of tables and the transactions of its writers. Ten seeds, a batch, share
// one migration, and the batch fixes the target, the flags, and the kills and cuts. Only the
// interleaving is left to chance.
package fuzz
