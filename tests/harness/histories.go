package harness

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// valueMarks come only with a row's key or value: the two lines that a refusal adds for the screen,
// the servers' own words around a value, and the names of the shop's customers.
var valueMarks = []string{"  Row: ", "  Detail: ", "Duplicate entry '", "Key (", "Failing row contains", " value: '", "Café №"}

// searchHistories fails the test if the embedded Temporal has stored an address, a password or a row's value.
func (m *Migration) searchHistories() {
	secrets := append([]string{redactKey}, valueMarks...)
	for _, address := range []string{m.Source, m.Target} {
		if strings.Contains(address, "@") {
			secrets = append(secrets, address)
		}
		if login, err := url.Parse(address); err == nil {
			if password, _ := login.User.Password(); len(password) > 6 { // a shorter one turns up by chance
				secrets = append(secrets, password)
			}
		}
	}
	files, _ := filepath.Glob(filepath.Join(m.Home, "*", "temporal.db*"))
	for _, file := range files {
		stored, err := os.ReadFile(file)
		must(m.t, err)
		for _, secret := range secrets {
			if at := bytes.Index(stored, []byte(secret)); at >= 0 {
				m.t.Errorf("a history holds %q: %q", secret, stored[max(0, at-200):min(len(stored), at+200)])
			}
		}
	}
}
