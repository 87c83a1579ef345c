package mysqlconn

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"strings"

	"github.com/penstock-db/penstock/drivers"
)

type tlsOptions struct{ mode, ca, cert, key string }

// secure follows the mysql client: TLS is preferred by default, and a CA with no mode is checked.
func (c *Config) secure(options tlsOptions) error {
	mode := strings.ToUpper(strings.ReplaceAll(options.mode, "-", "_"))
	switch {
	case mode != "":
	case options.ca != "":
		mode = "VERIFY_CA"
	case c.Net == "unix":
		mode = "DISABLED"
	default:
		mode = "PREFERRED"
	}
	host, _, _ := net.SplitHostPort(c.Addr)
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if err := options.load(config); err != nil {
		return err
	}
	switch mode {
	case "DISABLED", "DISABLE", "FALSE", "0":
		return nil
	case "PREFERRED", "PREFER":
		config.InsecureSkipVerify, c.TLSOptional = true, true
	case "REQUIRED", "REQUIRE", "SKIP_VERIFY":
		config.InsecureSkipVerify = true
	case "VERIFY_CA":
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config.RootCAs)
	case "VERIFY_IDENTITY", "VERIFY_FULL", "TRUE", "1":
	default:
		return &drivers.Refusal{
			Cause:  "The MySQL address has an unknown TLS mode.",
			Remedy: "Set ssl-mode to DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY.",
		}
	}
	c.TLS = config
	return nil
}

func (o tlsOptions) load(config *tls.Config) error {
	if o.ca != "" {
		pem, err := os.ReadFile(o.ca)
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return &drivers.Refusal{Cause: "No certificate can be read from " + o.ca + ".", Remedy: "Point ssl-ca at a PEM file."}
		}
	}
	if o.cert != "" || o.key != "" {
		pair, err := tls.LoadX509KeyPair(o.cert, o.key)
		if err != nil {
			return &drivers.Refusal{
				Cause:  "The client certificate cannot be loaded: " + err.Error() + ".",
				Remedy: "Point ssl-cert and ssl-key at a matching pair of PEM files.",
			}
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// verifyChain checks who signed the server's certificate, but not the name in it.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
