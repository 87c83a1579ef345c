package activities

import (
	"context"

	"github.com/penstock-db/penstock/activities/internal/load"
	"github.com/penstock-db/penstock/activities/spec"
)

// Scan is Plan, after which it reads every row and reports the values that would stop the run.
func (a *Activities) Scan(ctx context.Context, id string, s spec.Spec) (spec.Plan, error) {
	j, err := a.connect(ctx, Job{ID: id, Spec: s})
	if err != nil {
		return spec.Plan{}, err
	}
	p, err := j.Plan(ctx)
	if err != nil {
		return spec.Plan{}, err
	}
	described := p.Describe(s)
	found, err := j.Scanner().All(ctx, p.Tables)
	if err != nil {
		return spec.Plan{}, err
	}
	described.Scan = &found
	described.Fence, err = j.Fence(ctx, p)
	return described, err
}

// NeedsKey reports whether the spec has a redaction rule that needs Config.Secret.
func NeedsKey(s spec.Spec) bool { return load.NeedsKey(s) }
