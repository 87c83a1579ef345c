package starter_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/starter"
)

// A blocked migration waits. Once its cause is put right, a replay carries on.
func ExampleClient_Replay() {
	ctx := context.Background()
	temporal, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	defer temporal.Close()
	penstock := starter.New(temporal)

	_, err = penstock.WaitFor(ctx, "shop", spec.PhaseDone)
	if stopped, ok := errors.AsType[*starter.StoppedError](err); ok && stopped.Status.Blocked != "" {
		fmt.Println("correct the source:", stopped.Status.Blocked)
		err = penstock.Replay(ctx, "shop", spec.Replay{})
	}
	if err != nil {
		log.Print(err)
	}
}

// Keep a load away from the busy hours, or slow it down.
func ExampleClient_Pause() {
	ctx := context.Background()
	temporal, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		log.Fatal(err)
	}
	defer temporal.Close()
	penstock := starter.New(temporal)

	if err := errors.Join(
		penstock.Pause(ctx, "shop"),
		penstock.Throttle(ctx, "shop", spec.Throttle{RowsPerSecond: new(int64(5000))}),
		penstock.Resume(ctx, "shop"),
	); err != nil {
		log.Print(err)
	}
}
