package embedded

import (
	"context"
	"errors"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/server/common/tasktoken"
)

// Reclaim takes back the tasks that a dead process held for a workflow and its descendants, which
// would otherwise wait for their time-outs. The caller must know that no worker is running.
// It only saves time, so a caller may go on after an error.
func Reclaim(ctx context.Context, c client.Client, id string) error {
	found, err := c.DescribeWorkflowExecution(ctx, id, "")
	if _, absent := errors.AsType[*serviceerror.NotFound](err); absent {
		return nil
	}
	if err != nil || found.WorkflowExecutionInfo.Status != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err
	}
	run := found.WorkflowExecutionInfo.Execution
	_, err = c.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{Namespace: Namespace, Execution: run})
	problems := []error{err}
	if task := found.PendingWorkflowTask; task.GetState() == enumspb.PENDING_WORKFLOW_TASK_STATE_STARTED {
		problems = append(problems, failWorkflowTask(ctx, c, run, task.Attempt))
	}
	lost := temporal.NewApplicationErrorWithOptions("the process ended", "WorkerLost", temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond})
	for _, activity := range found.PendingActivities {
		if activity.LastStartedTime != nil && activity.State != enumspb.PENDING_ACTIVITY_STATE_SCHEDULED {
			problems = append(problems, c.CompleteActivityByID(ctx, Namespace, id, run.RunId, activity.ActivityId, nil, lost))
		}
	}
	for _, child := range found.PendingChildren {
		problems = append(problems, Reclaim(ctx, c, child.WorkflowId))
	}
	return errors.Join(problems...)
}

// failWorkflowTask rebuilds the token of the task in flight, since no call fails one by ID.
func failWorkflowTask(ctx context.Context, c client.Client, run *commonpb.WorkflowExecution, attempt int32) error {
	var scheduled int64
	for events := c.GetWorkflowHistory(ctx, run.WorkflowId, run.RunId, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return err
		}
		if event.EventType == enumspb.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED {
			scheduled = event.EventId
		}
	}
	namespace, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: Namespace})
	if err != nil {
		return err
	}
	token, err := tasktoken.NewSerializer().Serialize(
		tasktoken.NewWorkflowTaskToken(namespace.NamespaceInfo.Id, run.WorkflowId, run.RunId, scheduled, 0, nil, attempt, nil, 0))
	if err != nil {
		return err
	}
	_, err = c.WorkflowService().RespondWorkflowTaskFailed(ctx, &workflowservice.RespondWorkflowTaskFailedRequest{
		Namespace: Namespace, TaskToken: token, Cause: enumspb.WORKFLOW_TASK_FAILED_CAUSE_RESET_STICKY_TASK_QUEUE,
	})
	return err
}
