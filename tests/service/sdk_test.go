package service

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/starter"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
)

func onQueue(id string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{ID: id, TaskQueue: spec.TaskQueue}
}

func TestTheClientAndItsExamples(t *testing.T) {
	t.Parallel()
	source, target, another := servers.Database(t, servers.Postgres), servers.Database(t, servers.Postgres), servers.Database(t, servers.MySQL)
	fill(t, source, "bird", 100)
	c := newCluster(t, source.URL, target.URL)
	c.dev()
	ctx, penstock := t.Context(), starter.New(c.client)

	for input, want := range map[string]string{
		`{"source": "shop", "target": "new", "folow": true}`: `did you mean "follow"`,
		`{"source": "shop", "target": "neu"}`:                `no connection named "neu"`,
		`{"source": "shop"}`:                                 "target is missing",
		`"shop"`:                                             "one object",
	} {
		_, err := c.client.ExecuteWorkflow(ctx, onQueue("typo"), spec.WorkflowMigration, json.RawMessage(input))
		must(t, err)
		_, err = penstock.Result(ctx, "typo")
		if failed, ok := errors.AsType[*starter.FailedError](err); !ok || !strings.Contains(failed.Cause, want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
	if _, err := penstock.Start(ctx, "url", spec.Spec{Source: withPassword(source.URL), Target: "new"}); err == nil {
		t.Error("a URL was let into a history")
	}
	if err := penstock.Pause(ctx, "nobody"); !errors.Is(err, starter.ErrNotRunning) {
		t.Errorf("pausing what does not exist: %v", err)
	}

	c.example("moved 100 rows", "child", source.URL, another.URL)
	harness.Equal(t, source, another)

	for _, want := range []bool{true, false} {
		if started, err := penstock.Start(ctx, c.ID, spec.Spec{Source: "shop", Target: "new", Follow: true}); err != nil || started != want {
			t.Fatalf("started is %t, %v", started, err)
		}
	}
	c.example("done: 100 rows", "client", c.ID, "shop", "new")
	harness.Equal(t, source, target)
}

// example builds with the tests' own tag, so that nothing is compiled twice.
func (c *cluster) example(want, name string, args ...string) {
	c.t.Helper()
	run := exec.Command("go", append([]string{"run", "-tags", "faults", "-ldflags", "-s -w", "."}, args...)...)
	run.Dir = filepath.Join(harness.Root(), "examples", name)
	run.Env = append(os.Environ(), "TEMPORAL_ADDRESS="+c.address, "TEMPORAL_CONFIG_FILE="+os.DevNull, "PENSTOCK_HOME="+c.Home)
	if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		c.t.Fatalf("the example %s: %v\n%s", name, err, out)
	}
}
