// Package service tests penstock on a Temporal cluster: its workers, the web UI, the SDK and an operator's tools.
package service
