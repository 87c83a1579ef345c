package tests

import (
	"os/exec"
	"strings"
	"testing"
)

// The linter sees only direct imports. This follows them to the end.
func TestPackagesLinkOnlyWhatTheyMay(t *testing.T) {
	const ours = "github.com/penstock-db/penstock/"
	for packages, forbidden := range map[string][]string{
		"starter": {
			"github.com/go-mysql-org/", "github.com/go-sql-driver/", "github.com/jackc/", "vitess.io/",
			"go.temporal.io/server", "github.com/temporalio/ui-server",
		},
		"activities/internal/...": {"go.temporal.io/"},
	} {
		linked, err := exec.Command("go", "list", "-deps", ours+packages).Output()
		if err != nil {
			t.Fatal(packages, err)
		}
		for _, prefix := range forbidden {
			if strings.Contains(string(linked), "\n"+prefix) {
				t.Errorf("%s links %s", packages, prefix)
			}
		}
	}
}
