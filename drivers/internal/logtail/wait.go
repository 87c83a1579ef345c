package logtail

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock-db/penstock/drivers"
)

// patience is how long a wait stays out of the migration's status.
const patience = 30 * time.Second

// Outlast returns once everything that list gives at first has been missing from it once. What
// comes later is not waited for. After half a minute it gives a transient error that names what is left.
func Outlast(ctx context.Context, what string, list func() ([]string, error)) error {
	left, err := list()
	for pause, start := time.Millisecond, time.Now(); err == nil && len(left) > 0; pause = min(pause+pause/4, 100*time.Millisecond) {
		if time.Since(start) > patience {
			return drivers.Transient(fmt.Errorf("waiting on the source for %s: %s", what, strings.Join(left[:min(len(left), 5)], ", ")))
		}
		if err = Sleep(ctx, pause); err != nil {
			break
		}
		var still []string
		still, err = list()
		left = slices.DeleteFunc(left, func(name string) bool { return !slices.Contains(still, name) })
	}
	return err
}

// Sleep waits, or returns the error of ctx.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
