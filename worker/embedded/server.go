// Package embedded runs Temporal's own server and web UI in this process, on loopback, with its state in SQLite.
package embedded

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
)

// Namespace is the server's one namespace.
const Namespace = "default"

const (
	loopback    = "127.0.0.1"
	clusterName = "active"
)

// Options say where a server keeps its state and listens. A port of 0 is any free one.
type Options struct {
	// Folder holds the state. The caller makes sure that no other server uses it.
	Folder       string
	Port, UIPort int
	// Log gets the server's own lines if it is at the debug level, and else only the fatal ones.
	Log *zap.Logger
}

// Server is a running Temporal server. It ends with the process: what it has acknowledged is in
// SQLite's log by then, so there is nothing to flush, and a kill is the same as an exit.
type Server struct {
	// Address is the host and port for clients. UI is the URL of the web UI.
	Address, UI string
}

// Start starts the server and its web UI, and returns once the server takes requests.
func Start(o Options) (*Server, error) {
	port, err := claim(o.Port)
	if err != nil {
		return nil, err
	}
	uiPort, err := claim(o.UIPort)
	if err != nil {
		return nil, err
	}
	store, err := openStore(o.Folder)
	if err != nil {
		return nil, fmt.Errorf("open Temporal's state in %s: %w", o.Folder, err)
	}
	if !o.Log.Core().Enabled(zap.DebugLevel) {
		o.Log = o.Log.WithOptions(zap.IncreaseLevel(zap.DPanicLevel))
	}
	cfg, hosts := configure(store, port)
	server, err := temporal.NewServer(
		temporal.WithConfig(cfg),
		temporal.WithStaticHosts(hosts),
		// The fourth service runs schedules, batch jobs and scanners, which no migration needs.
		temporal.ForServices([]string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}),
		temporal.WithDynamicConfigClient(tuning),
		temporal.WithLogger(log.NewZapLogger(o.Log.Named("temporal"))),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	serveUI(address(port), uiPort)
	return &Server{Address: address(port), UI: "http://" + address(uiPort)}, nil
}

// claim checks a port first, because both servers end the process when they cannot listen.
func claim(port int) (int, error) {
	if port == 0 {
		return freeport.MustGetFreePort(), nil
	}
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return 0, err
	}
	return port, listener.Close()
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func configure(store *config.SQL, port int) (*config.Config, map[primitives.ServiceName]static.Hosts) {
	services := map[string]config.Service{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		rpc := config.RPC{BindOnIP: loopback, GRPCPort: port}
		if name != string(primitives.FrontendService) {
			rpc.GRPCPort = freeport.MustGetFreePort()
		}
		services[name] = config.Service{RPC: rpc}
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(address(rpc.GRPCPort))
	}
	return &config.Config{
		Global:       config.Global{Membership: config.Membership{MaxJoinDuration: time.Minute, BroadcastAddress: loopback}},
		Services:     services,
		PublicClient: config.PublicClient{HostPort: address(port)},
		Persistence: config.Persistence{
			DefaultStore: "sqlite", VisibilityStore: "sqlite", NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{"sqlite": {SQL: store}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address(port)},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}, hosts
}
