package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// removable leaves out extensions, which serve the whole target, and what is made when no plan can follow.
func (n *node) removable() bool {
	return n.root == nil && n.object.Steps[0].Stage != drivers.StageFinish && n.object.Kind != native.Extension && n.object.Kind != native.OptionalExtension
}

// readRemovals gives each object's first step its Undo and its Form. An object's Form covers all that it
// needs, so that it is removed first, and no removal has to cascade into a table.
func (r *reader) readRemovals(ctx context.Context, g *graph, order []*node) error {
	var nodes []*node
	var classes, oids []uint32
	for at, n := range g.nodes {
		if n != nil && n.removable() {
			nodes, classes, oids = append(nodes, n), append(classes, at.Class), append(oids, at.OID)
		}
	}
	rows, err := fetch[struct{ SQL string }](ctx, r.db, "removals", classes, oids)
	if err != nil {
		return err
	}
	for i, n := range nodes {
		n.object.Steps[0].Undo = []string{rows[i].SQL}
	}
	for _, n := range order {
		if !n.removable() || n.object.Kind == native.Schema {
			continue
		}
		step := &n.object.Steps[0]
		definition := strings.Join(step.SQL, ";")
		if n.object.Kind == "function" || n.object.Kind == "procedure" {
			// All but its arguments and its result can be replaced in place.
			definition, _, _ = strings.Cut(definition, "\n LANGUAGE ")
		}
		n.form = digest(definition, formOf(n.after))
		step.Form = n.form
	}
	return nil
}

// formOf stands for the forms of the objects among the nodes. It is empty if there are none.
func formOf(nodes []*node) string {
	var forms []string
	for _, n := range nodes {
		if n.form != "" {
			forms = append(forms, n.form)
		}
	}
	if forms == nil {
		return ""
	}
	slices.Sort(forms)
	return digest(slices.Compact(forms)...)
}

func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}
