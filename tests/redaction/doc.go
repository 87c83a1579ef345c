// Package redaction tests redaction, --where and plan --scan end to end.
package redaction
