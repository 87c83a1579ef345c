package postgres_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers/drivertest"
	"github.com/penstock-db/penstock/drivers/drivertest/logtest"
	"github.com/penstock-db/penstock/drivers/postgres"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestTLSAndPasswords(t *testing.T) {
	server := servers.Private(t, servers.Postgres)
	db := server.Database(t)
	db.SQL(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE USER holder SUPERUSER; CREATE USER app SUPERUSER PASSWORD '"+drivertest.Password+"'")
	address := func(user *url.Userinfo, options string) string {
		return fmt.Sprintf("postgresql://%s@%s/%s?%s", user, server.Address(), db.Name, options)
	}
	app, bare := url.UserPassword("app", drivertest.Password), url.User("app")
	drivertest.WantNoAccess(t, postgres.Engine, address(app, "sslmode=require"), "TLS")

	ours, others := drivertest.NewCertificates(t), drivertest.NewCertificates(t)
	given := ours.Give(t, server)
	rules := server.WriteFile(t, "rules", []byte("host all postgres all trust\nhostssl all app all scram-sha-256\nhostssl all holder all trust clientcert=verify-ca\n"))
	server.Restart(t, "--ssl=on", "--ssl_ca_file="+given.Authority, "--ssl_cert_file="+given.Certificate, "--ssl_key_file="+given.Key, "--hba_file="+rules)

	passwords := filepath.Join(t.TempDir(), ".pgpass")
	entry := server.Address() + ":*:app:" + strings.NewReplacer(`\`, `\\`, ":", `\:`).Replace(drivertest.Password)
	logtest.Must(t, os.WriteFile(passwords, []byte("# comment\n*:*:*:other:wrong\n"+entry+"\n"), 0o600))
	full := address(app, "sslmode=verify-full&sslrootcert="+ours.Authority)

	for _, c := range []struct{ name, address, variable, value, refusal string }{
		{name: "default", address: address(app, "")},
		{name: "require", address: address(app, "sslmode=require")},
		{name: "verify-ca", address: address(app, "sslmode=verify-ca&sslrootcert="+ours.Authority)},
		{name: "verify-full", address: strings.Replace(full, "127.0.0.1", "localhost", 1)},
		{name: "client certificate", address: address(url.User("holder"), "sslcert="+ours.Certificate+"&sslkey="+ours.Key)},
		{name: "PGPASSWORD", address: address(bare, ""), variable: "PGPASSWORD", value: drivertest.Password},
		{name: "the address outranks PGPASSWORD", address: address(app, ""), variable: "PGPASSWORD", value: "wrong"},
		{name: "PGPASSFILE", address: address(bare, ""), variable: "PGPASSFILE", value: passwords},

		{name: "wrong password", address: address(url.UserPassword("app", "s3cret"), ""), refusal: "password"},
		{name: "no password", address: address(bare, ""), refusal: "PGPASSWORD"},
		{name: "unescaped password", address: "postgres://app:" + drivertest.Password + "@" + server.Address() + "/" + db.Name, refusal: "percent-encode"},
		{name: "disable", address: address(app, "sslmode=disable"), refusal: "no encryption"},
		{name: "PGSSLMODE", address: address(app, ""), variable: "PGSSLMODE", value: "disable", refusal: "no encryption"},
		{name: "another name", address: full, refusal: "certificate"},
		{name: "another authority", address: address(app, "sslmode=verify-ca&sslrootcert="+others.Authority), refusal: "sslrootcert"},
		{name: "no client certificate", address: address(url.User("holder"), "sslmode=require"), refusal: "client certificate"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			if c.refusal == "" {
				drivertest.WantAccess(t, postgres.Engine, db, c.address)
			} else {
				drivertest.WantNoAccess(t, postgres.Engine, c.address, c.refusal)
			}
		})
	}
}
