package cli

import (
	"fmt"

	"github.com/penstock-db/penstock/activities/spec"
)

// verifyReport says what a comparison found.
func verifyReport(v spec.VerifyReport) string {
	return fmt.Sprintf("Verified (%s): %s equal, %d different, %d unverified.\n", v.Depth, count(v.Equal, "table"), v.Different, v.Unverified)
}
