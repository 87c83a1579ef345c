// Command client runs a whole migration through the Go client: start, wait, cut over, report.
// It needs a cluster with a penstock worker that has both connections.
//
//	go run ./examples/client ID SOURCE TARGET
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/starter"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: client ID SOURCE TARGET")
	}
	if err := migrate(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func migrate(ctx context.Context, id, source, target string) error {
	temporal, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		return err
	}
	defer temporal.Close()
	penstock := starter.New(temporal)

	if _, err := penstock.Start(ctx, id, spec.Spec{Source: source, Target: target, Follow: true}); err != nil {
		return err
	}
	status, err := penstock.WaitFor(ctx, id, spec.PhaseFollowing)
	if stopped, ok := errors.AsType[*starter.StoppedError](err); ok && stopped.Status.Blocked != "" {
		return errors.Join(err, penstock.Abort(ctx, id))
	}
	if err != nil {
		return err
	}
	if status.Phase == spec.PhaseFollowing {
		report, err := penstock.Cutover(ctx, id, spec.Cutover{})
		if err != nil {
			return err
		}
		fmt.Printf("writes were paused for %.2f s\n", report.PauseSeconds)
	}
	if status, err = penstock.Result(ctx, id); err != nil {
		return err
	}
	fmt.Printf("%s: %d rows\n", status.Phase, status.RowsCopied)
	return nil
}
