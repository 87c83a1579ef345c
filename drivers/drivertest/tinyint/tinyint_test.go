package tinyint_test

import (
	"testing"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/drivertest/tinyint"
	"github.com/penstock-db/penstock/drivers/mydumper"
	"github.com/penstock-db/penstock/drivers/mysql"
	"github.com/penstock-db/penstock/drivers/postgres"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestEveryReaderGivesTheSameVerdict(t *testing.T) {
	for _, engine := range []servers.Engine{servers.MySQL, servers.MariaDB} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db := servers.Database(t, engine)
			rig := logtest.Start(t, mysql.Engine, db, tinyint.Schema())
			db.SQL(t, tinyint.Inserts())

			t.Run("catalog", func(t *testing.T) { tinyint.CheckSource(t, rig.Source) })
			t.Run("binlog", func(t *testing.T) {
				events, err := rig.Drain()
				logtest.Must(t, err)
				tinyint.CheckEvents(t, rig.Tables, events)
			})
			t.Run("dump", func(t *testing.T) {
				dump, err := mydumper.Engine.OpenSource(t.Context(), drivers.Endpoint{Address: db.Dump(t)})
				logtest.Must(t, err)
				defer dump.Close()
				tinyint.CheckSource(t, dump)
			})
			t.Run("postgres", func(t *testing.T) {
				catalog, err := rig.Source.Catalog(t.Context())
				logtest.Must(t, err)
				target, err := postgres.Engine.OpenTarget(t.Context(), drivers.Endpoint{Address: servers.Database(t, servers.Postgres).URL})
				logtest.Must(t, err)
				defer target.Close()
				shape, err := target.Shape(t.Context(), drivers.ShapeRequest{Source: rig.Source.Server(), Tables: catalog.Tables})
				logtest.Must(t, err)
				tinyint.CheckPostgresTypes(t, shape.Tables)
			})
		})
	}
}
