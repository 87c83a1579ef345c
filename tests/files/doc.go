// Package files tests migrations from dumps and flat files, against real servers.
package files
