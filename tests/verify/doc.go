// Package verify holds the end-to-end tests of the verifier.
package verify
