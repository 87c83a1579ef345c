package bench

import (
	"fmt"
	"testing"

	"github.com/penstock-db/penstock/tests/harness"
)

func BenchmarkRedaction(b *testing.B) {
	each(b, routes, func(b *testing.B, p harness.Pairing) {
		d := events(b, *rows)
		source := d.shared(b, p.Source)
		compare(b, fmt.Sprintf("Copy %d rows with two redacted columns, %s", d.rows, route(p)), "≤ 1.25×",
			func(t testing.TB) sample {
				target := newTarget(t, p.Target)
				defer d.wantAll(t, target)
				return timedCommand(harness.New(t, source.URL, target.URL), 0, "migrate", "--verify", "count",
					"--redact", "events.email=hash:hmac-sha256", "--redact", "events.note=mask:inner:4,4")
			},
			contender{"no redaction", migrate(d, source, p.Target)})
	})
}
