package service

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/penstock-db/penstock/activities/spec"
	"github.com/penstock-db/penstock/tests/harness"
	"github.com/penstock-db/penstock/tests/servers"
	"github.com/penstock-db/penstock/tests/shop"
)

func TestThreeWorkersOutliveKillsARestartAndCutConnections(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, servers.MySQL), servers.Database(t, servers.Postgres)
	must(t, shop.Create(source, 2000))
	fill(t, source, "bird", 12_000)
	toSource, toTarget := harness.NewProxy(t, source), harness.NewProxy(t, target)
	temporal := servers.NewTemporal(t)
	c := newCluster(t, toSource.URL, toTarget.URL)
	c.join(temporal.Address)
	workers := []*harness.Command{c.worker(), c.worker(), c.worker()}
	buyer, err := shop.Start(source, 20)
	must(t, err)

	// Each blow falls while chunks are held between their read and their commit.
	c.Arm("chunk.read", harness.Hold)
	_, err = temporal.CLI("workflow", "start", "--type", "Migration", "--task-queue", "penstock", "--workflow-id", c.ID,
		"--input", `{"source": "shop", "target": "new", "follow": true, "chunk_rows": 1000}`)
	must(t, err)
	c.AwaitHit("chunk.read")
	toSource.Cut()
	toTarget.Cut()
	for i := range workers {
		workers[i].Kill()
		workers[i] = c.worker()
	}
	temporal.Kill()
	c.Release("chunk.read")
	temporal.Start(t)
	c.Await(spec.PhaseFollowing)

	toSource.Cut()
	toTarget.Cut()
	workers[0].Kill()
	workers[1].Kill()
	_, err = temporal.CLI("workflow", "update", "execute", "--workflow-id", c.ID, "--name", "cutover", "--input", `{"timeout": "3m"}`)
	must(t, err)
	tally := buyer.Stop()
	result, err := temporal.CLI("workflow", "result", "--workflow-id", c.ID)
	if err != nil || !strings.Contains(result, `"phase":"done"`) || len(tally.Receipts) == 0 {
		t.Fatalf("after %d purchases the result is %s, %v", len(tally.Receipts), result, err)
	}
	harness.Equal(t, source, target)
}

func TestSIGTERMHandsAChunkOverWithoutATimeOut(t *testing.T) {
	t.Parallel()
	source, target := servers.Database(t, servers.Postgres), servers.Database(t, servers.MySQL)
	fill(t, source, "bird", 100)
	c := newCluster(t, source.URL, target.URL)
	c.join(servers.NewTemporal(t).Address)
	c.guard()
	first := c.worker()
	c.Arm("chunk.read", harness.Hold)
	c.Migrate("--detach").Want(0, c.ID)
	c.Command = nil
	c.AwaitHit("chunk.read")
	first.Signal(syscall.SIGTERM)
	first.Wait().Want(0, "handing work over")
	c.Release("chunk.read")

	second := c.worker("--listen", "0")
	c.Migrate().Want(0, "is done")
	harness.Equal(t, source, target)
	handedOver := false
	for _, h := range c.histories() {
		for _, event := range h.Events {
			if strings.HasPrefix(h.id, c.ID+"/chunk-1/bird") && event.EventType == enumspb.EVENT_TYPE_ACTIVITY_TASK_STARTED {
				handedOver = event.GetActivityTaskStartedEventAttributes().GetLastFailure().GetApplicationFailureInfo().GetType() == "WorkerStopped"
			}
		}
	}
	if !handedOver {
		t.Error("the chunk's second attempt did not follow from the first worker's own report")
	}
	wantMonitoring(t, c, second)
}

func wantMonitoring(t *testing.T, c *cluster, worker *harness.Command) {
	t.Helper()
	url := monitor(t, worker)
	for _, path := range []string{"/healthz", "/readyz"} {
		harness.Eventually(t, path, func() bool { code, _ := get(t, url+path); return code == http.StatusOK })
	}
	for name, value := range map[string]string{"rows_copied_total": "100", "chunks_copied_total": "1", "bytes_copied_total": "", "lag_seconds": "0"} {
		harness.Eventually(t, "the metric "+name, func() bool {
			_, metrics := get(t, url+"/metrics")
			for line := range strings.Lines(metrics) {
				if strings.HasPrefix(line, "penstock_"+name+"{") && strings.Contains(line, fmt.Sprintf("migration=%q", c.ID)) {
					return value == "" || strings.HasSuffix(line, " "+value+"\n")
				}
			}
			return false
		})
	}
	logged := false
	for line := range strings.Lines(worker.Output()) {
		var entry struct {
			Migration, Table string
			Chunk            int
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || strings.Contains(line, password) {
			t.Errorf("a line of the log is not JSON, or holds the password: %s", line)
		}
		logged = logged || entry.Migration == c.ID && strings.HasSuffix(entry.Table, "bird") && entry.Chunk == 1
	}
	if !logged {
		t.Errorf("no line of the log names migration, table and chunk:\n%s", worker.Output())
	}
}
