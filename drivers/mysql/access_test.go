package mysql_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/penstock-db/penstock/drivers/drivertest"
	"github.com/penstock-db/penstock/drivers/mysql"
	"github.com/penstock-db/penstock/tests/servers"
)

func TestTLSAndPasswords(t *testing.T) {
	for engine, noTLS := range map[servers.Engine]string{servers.MySQL: "--tls-version=", servers.MariaDB: "--skip-ssl"} {
		t.Run(string(engine), func(t *testing.T) { access(t, servers.Private(t, engine, noTLS)) })
	}
}

func access(t *testing.T, server *servers.Server) {
	db := server.Database(t)
	db.SQL(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	for user, requirement := range map[string]string{"plain": "NONE", "app": "SSL", "holder": "X509"} {
		db.SQL(t, fmt.Sprintf(`CREATE USER %[1]s@localhost IDENTIFIED BY '%s' REQUIRE %s; GRANT ALL ON *.* TO %[1]s@localhost`,
			user, strings.ReplaceAll(drivertest.Password, `\`, `\\`), requirement))
	}
	address := func(user *url.Userinfo, options string) string {
		return fmt.Sprintf("mysql://%s@%s/%s?%s", user, server.Address(), db.Name, options)
	}
	login := func(user string) *url.Userinfo { return url.UserPassword(user, drivertest.Password) }
	app := login("app")
	drivertest.WantAccess(t, mysql.Engine, db, address(login("plain"), ""))
	drivertest.WantNoAccess(t, mysql.Engine, address(login("plain"), "ssl-mode=REQUIRED"), "offers no TLS")

	ours, others := drivertest.NewCertificates(t), drivertest.NewCertificates(t)
	given := ours.Give(t, server)
	server.Restart(t, "--tls-version=TLSv1.2,TLSv1.3", "--ssl-ca="+given.Authority, "--ssl-cert="+given.Certificate, "--ssl-key="+given.Key)
	full := address(app, "ssl-mode=VERIFY_IDENTITY&ssl-ca="+ours.Authority)

	for _, c := range []struct{ name, address, variable, refusal string }{
		{name: "default", address: address(app, "")},
		{name: "REQUIRED", address: address(app, "ssl-mode=REQUIRED")},
		{name: "VERIFY_CA", address: address(app, "ssl-ca="+ours.Authority)},
		{name: "VERIFY_IDENTITY", address: strings.Replace(full, "127.0.0.1", "localhost", 1)},
		{name: "client certificate", address: address(login("holder"), "ssl-cert="+ours.Certificate+"&ssl-key="+ours.Key)},
		{name: "DSN", address: fmt.Sprintf("app:%s@tcp(%s)/%s?tls=skip-verify&parseTime=true", drivertest.Password, server.Address(), db.Name)},
		{name: "MYSQL_PWD", address: address(url.User("app"), ""), variable: drivertest.Password},
		{name: "the address outranks MYSQL_PWD", address: address(app, ""), variable: "wrong"},

		{name: "wrong password", address: address(url.UserPassword("app", "s3cret"), ""), refusal: "password"},
		{name: "no password", address: address(url.User("app"), ""), refusal: "MYSQL_PWD"},
		{name: "unescaped password", address: "mysql://app:" + drivertest.Password + "@" + server.Address() + "/" + db.Name, refusal: "percent-encoded"},
		{name: "DISABLED", address: address(app, "ssl-mode=DISABLED"), refusal: "TLS"},
		{name: "another name", address: full, refusal: "not trusted"},
		{name: "another authority", address: address(app, "ssl-ca="+others.Authority), refusal: "not trusted"},
		{name: "no client certificate", address: address(login("holder"), ""), refusal: "client certificate"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("MYSQL_PWD", c.variable)
			if c.refusal == "" {
				drivertest.WantAccess(t, mysql.Engine, db, c.address)
			} else {
				drivertest.WantNoAccess(t, mysql.Engine, c.address, c.refusal)
			}
		})
	}
}
