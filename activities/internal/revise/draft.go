package revise

import (
	"context"
	"slices"
	"time"

	"github.com/penstock-db/penstock/activities/internal/migration"
	"github.com/penstock-db/penstock/activities/internal/plan"
)

// Draft is a review, with the source's stamp from before it. The one that admits a new migration also serves as its
// first plan: what changes in the moment between is found just as if it had changed while the plan was made.
type Draft struct {
	Review *Review
	stamp  string
	of     string
	made   time.Time
}

// draftLasts outlasts the start of a workflow.
const draftLasts = 5 * time.Second

// NewDraft is Plan, with the stamp.
func NewDraft(ctx context.Context, m *migration.Migration, asked bool) (d *Draft, err error) {
	d = &Draft{of: subject(m)}
	if m.Spec.Live() {
		if d.stamp, err = m.Stamp(ctx); err != nil {
			return nil, err
		}
	}
	d.Review, err = Plan(ctx, m, asked)
	d.made = time.Now()
	return d, err
}

func subject(m *migration.Migration) string {
	return plan.Hash([]string{m.ID, plan.Hash(m.Spec), m.Source.Server().Exact(), m.Target.Server().Exact()})
}

// serves reports whether it is a plan that an operator has just asked for, of this migration as a new one.
// Tables that the target already has are looked at again, since someone may have filled them.
func (d *Draft) serves(m *migration.Migration) bool {
	return d != nil && d.Review.Asked && d.Review.Stored.Head.Format == 0 && d.of == subject(m) && time.Since(d.made) < draftLasts &&
		!slices.ContainsFunc(d.Review.Plan.Tables, func(t *plan.Table) bool { return t.Adopted })
}
