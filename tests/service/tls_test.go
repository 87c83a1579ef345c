package service

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

// guard puts a front door before the cluster that wants a client certificate and an API key,
// and gives later commands Temporal's own variables for it.
func (c *cluster) guard() {
	const key = "key-" + password
	var plain http.Protocols
	plain.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.address})
	proxy.Transport, proxy.ErrorHandler = &http.Transport{Protocols: &plain}, func(http.ResponseWriter, *http.Request, error) {}
	door := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	door.EnableHTTP2, door.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	door.StartTLS()
	c.t.Cleanup(door.Close)

	private, err := x509.MarshalPKCS8PrivateKey(door.TLS.Certificates[0].PrivateKey)
	must(c.t, err)
	certificate := savePEM(c.t, "CERTIFICATE", door.Certificate().Raw)
	c.Env = append(c.Env, "TEMPORAL_ADDRESS="+door.Listener.Addr().String(), "TEMPORAL_API_KEY="+key,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH="+certificate, "TEMPORAL_TLS_CLIENT_CERT_PATH="+certificate,
		"TEMPORAL_TLS_CLIENT_KEY_PATH="+savePEM(c.t, "PRIVATE KEY", private))
}

func savePEM(t *testing.T, kind string, content []byte) string {
	file := filepath.Join(t.TempDir(), "file.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	return file
}
