package yamlfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASyntaxErrorNamesWhatPastingLeft(t *testing.T) {
	for content, want := range map[string]string{
		"redact:\n\temail: hash:sha256\n":  "line 2 is indented with a tab",
		"```yaml\nsource: shop\n```\n":     "line 1 is a Markdown fence",
		"source:\u00a0shop\ntarget: new\n": "line 1 has a no-break space",
	} {
		path := filepath.Join(t.TempDir(), "spec.yaml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}
