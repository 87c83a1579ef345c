package service

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.temporal.io/api/temporalproto"
)

func recording() bool { return os.Getenv("PENSTOCK_RECORD") != "" }

// record saves the cluster's histories in the folder that PENSTOCK_RECORD names, if it is set.
// Of each workflow it keeps the longest run with each ending.
func (c *cluster) record(story string) {
	if !recording() {
		return
	}
	folder := os.Getenv("PENSTOCK_RECORD")
	host, err := os.Hostname()
	must(c.t, errors.Join(err, os.MkdirAll(folder, 0o755)))
	all := c.histories()
	slices.SortFunc(all, func(a, b history) int { return len(a.Events) - len(b.Events) })
	for _, h := range all {
		// A replay needs the workflow's ID, since its children's IDs derive from it.
		h.Events[0].GetWorkflowExecutionStartedEventAttributes().WorkflowId = h.id
		data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(h.History)
		must(c.t, err)
		data = []byte(strings.NewReplacer("@"+host+"@", "@host@", `"`+host+":", `"host:`, "@"+host+`"`, `@host"`).Replace(string(data)))
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err = writer.Write(data)
		must(c.t, errors.Join(err, writer.Close()))
		ending := strings.TrimPrefix(h.Events[len(h.Events)-1].EventType.String(), "WorkflowExecution")
		must(c.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%s-%s.json.gz", story, h.kind, ending)), packed.Bytes(), 0o644))
	}
}
