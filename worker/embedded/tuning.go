package embedded

import (
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

// tuning fits a server that is made for a fleet to one process with one worker.
var tuning = dc.StaticClient{
	// The version check would call Temporal's makers.
	dc.EnableServerVersionCheck.Key(): false,
	// Without the system worker, a closing parent must end its children itself.
	dc.EnableParentClosePolicyWorker.Key(): false,

	// The default of 20 polls a second puts up to 50 ms between any two steps of a workflow.
	dc.TransferProcessorMaxPollRPS.Key():         2000,
	dc.TimerProcessorMaxPollRPS.Key():            2000,
	dc.TimerProcessorMaxTimeShift.Key():          100 * time.Millisecond,
	dc.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),
	dc.MatchingNumTaskqueueReadPartitions.Key():  1,
	dc.MatchingNumTaskqueueWritePartitions.Key(): 1,
	// The web UI's list page asks for more than the default of 10 a second.
	dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): 200,

	// SQLite has one writer, so more goroutines would only wait, and finished workflows need no cache.
	dc.TransferProcessorSchedulerWorkerCount.Key():    64,
	dc.TimerProcessorSchedulerWorkerCount.Key():       8,
	dc.MemoryTimerProcessorSchedulerWorkerCount.Key(): 2,
	dc.VisibilityProcessorSchedulerWorkerCount.Key():  2,
	dc.HistoryCacheHostLevelMaxSize.Key():             1024,
	dc.EventsHostLevelCacheMaxSizeBytes.Key():         4 << 20,
}
