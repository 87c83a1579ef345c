package vitess_test

import (
	"testing"

	"github.com/penstock-db/penstock/drivers/drivertest"
	"github.com/penstock-db/penstock/drivers/vitess"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestContract(t *testing.T) {
	t.Parallel()
	driver := drivertest.On(vitess.Engine, servers.Shared(t, servers.Vitess))
	driver.CannotKill = true
	drivertest.Run(t, driver)
}
