package worker

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
)

// handover cancels the activities of a stopping worker and has them retried at once,
// so that another worker takes them without waiting for a heartbeat's time-out.
type handover struct {
	interceptor.WorkerInterceptorBase
}

func (*handover) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &handoverActivity{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type handoverActivity struct {
	interceptor.ActivityInboundInterceptorBase
}

func (h *handoverActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	stopping := activity.GetWorkerStopChannel(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-stopping:
			cancel(sdk.ErrWorkerShutdown)
		case <-ctx.Done():
		}
	}()
	result, err := h.Next.ExecuteActivity(ctx, in)
	if err != nil && errors.Is(context.Cause(ctx), sdk.ErrWorkerShutdown) {
		return nil, temporal.NewApplicationErrorWithOptions("the worker stopped", "WorkerStopped",
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond, Category: temporal.ApplicationErrorCategoryBenign})
	}
	return result, err
}
