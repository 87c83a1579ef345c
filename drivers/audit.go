package drivers

// Auditor is the verifier's own way to read a database.
type Auditor interface {
	Close() error
}
