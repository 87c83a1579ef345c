package embedded

import (
	"net/url"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
)

// WorkflowPage is the URL of a workflow in the web UI.
func (s *Server) WorkflowPage(id string) string {
	return s.UI + "/namespaces/" + Namespace + "/workflows/" + url.PathEscape(id)
}

func serveUI(temporal string, port int) {
	ui := uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		TemporalGRPCAddress:  temporal,
		Host:                 loopback,
		Port:                 port,
		EnableUI:             true,
		DefaultNamespace:     Namespace,
		CORS:                 uiconfig.CORS{CookieInsecure: true}, // loopback has no TLS
		HideLogs:             true,
		DisableNewsFetch:     true,
		BatchActionsDisabled: true, // they need the system worker
	}))
	go ui.Start() //nolint:errcheck // it reports a failure by ending the process
}
