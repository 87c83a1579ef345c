package worker

import (
	"fmt"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
)

// Cluster returns the options of the Temporal cluster that Temporal's own variables and profiles
// describe, and whether they name one. If they do not, the options are those of localhost:7233.
func Cluster() (client.Options, bool, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{})
	if err != nil {
		return client.Options{}, false, fmt.Errorf("read Temporal's configuration: %w", err)
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return options, false, fmt.Errorf("read Temporal's configuration: %w", err)
	}
	if options.HostPort == "" {
		options.HostPort = client.DefaultHostPort
	}
	return options, profile.Address != "" || os.Getenv("TEMPORAL_PROFILE") != "", nil
}
