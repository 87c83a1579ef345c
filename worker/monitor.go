package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/uber-go/tally/v4"
	tallyprometheus "github.com/uber-go/tally/v4/prometheus"
	"go.temporal.io/sdk/client"
	sdktally "go.temporal.io/sdk/contrib/tally"
	"go.uber.org/zap"
)

// Monitor serves /metrics for Prometheus, /healthz while the process lives, and /readyz while it can work.
type Monitor struct {
	// Metrics belongs in the options of the worker's client.
	Metrics client.MetricsHandler
	// URL is where it listens.
	URL string

	server *http.Server
	scope  io.Closer
	client atomic.Pointer[client.Client]
}

// NewMonitor listens on an address, which is on loopback if it is only a port.
func NewMonitor(address string, log *zap.Logger) (*Monitor, error) {
	if strings.LastIndex(address, ":") <= 0 {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reporter := tallyprometheus.NewReporter(tallyprometheus.Options{
		Registerer: registry, Gatherer: registry, DefaultTimerType: tallyprometheus.HistogramTimerType,
		OnRegisterError: func(err error) { log.Debug("a metric is left out", zap.Error(err)) },
	})
	// Label values stay as they are: a table's name is one.
	names := sdktally.PrometheusSanitizeOptions
	names.ValueCharacters = tally.ValidCharacters{Ranges: []tally.SanitizeRange{{' ', '\U0010FFFF'}}}
	scope, closer := tally.NewRootScope(tally.ScopeOptions{
		CachedReporter: reporter, Separator: tallyprometheus.DefaultSeparator, SanitizeOptions: &names, OmitCardinalityMetrics: true,
	}, time.Second)

	m := &Monitor{
		Metrics: sdktally.NewMetricsHandler(sdktally.NewPrometheusNamingScope(scope)),
		URL:     "http://" + listener.Addr().String(),
		scope:   closer,
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", reporter.HTTPHandler())
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", m.ready)
	m.server = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go m.server.Serve(listener) //nolint:errcheck // it ends with Close
	return m, nil
}

// Working says that a worker polls through the client, whose health /readyz reports from now on.
func (m *Monitor) Working(c client.Client) { m.client.Store(&c) }

func (m *Monitor) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if c := m.client.Load(); c == nil {
		http.Error(w, "the worker has not started", http.StatusServiceUnavailable)
	} else if _, err := (*c).CheckHealth(ctx, nil); err != nil {
		http.Error(w, "Temporal does not answer", http.StatusServiceUnavailable)
	}
}

// Close stops listening.
func (m *Monitor) Close() error { return errors.Join(m.server.Close(), m.scope.Close()) }
