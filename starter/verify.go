package starter

import (
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/penstock-db/penstock/activities/spec"
)

// StartVerify starts a comparison of any two databases, and reports false if one with this ID is running already.
func (c *Client) StartVerify(ctx context.Context, id string, s spec.Spec, options spec.VerifyOptions) (bool, error) {
	if err := errors.Join(admit(s), options.Validate(s)); err != nil {
		return false, err
	}
	_, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: c.queue, StaticSummary: s.Source + " = " + s.Target,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, spec.WorkflowVerify, s, options)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); running {
		return false, nil
	}
	return err == nil, err
}

// VerifyProgress asks a comparison how far it has come. A worker must be running to answer.
func (c *Client) VerifyProgress(ctx context.Context, id string) (spec.VerifyProgress, error) {
	var progress spec.VerifyProgress
	answer, err := c.temporal.QueryWorkflow(ctx, id, "", spec.QueryStatus)
	if err == nil {
		err = answer.Get(&progress)
	}
	return progress, Explain(err)
}

// VerifyResult waits for a comparison's report, which names no row. A mismatch is not an error.
func (c *Client) VerifyResult(ctx context.Context, id string) (spec.VerifyReport, error) {
	var report spec.VerifyReport
	err := c.temporal.GetWorkflow(ctx, id, "").Get(ctx, &report)
	return report, Explain(err)
}
