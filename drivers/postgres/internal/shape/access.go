package shape

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/postgres/internal/acl"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// handover closes each object in the statement after its creation, and gives it the source's owner
// and grants once the last row is written. Until then only the migrating role can use it.
type handover struct {
	*shaper
	// gates holds the Access of the source's schemas, and under "" that of its database.
	gates map[string]native.Access
	// missing holds the roles that the target lacks, and unable the owners that cannot be given all their objects.
	missing, unable map[string]bool
	steps           []drivers.Step
	source          native.Roles
	// owned lists what each of the source's roles owns, and granted holds the roles that get a grant.
	owned   map[string][]native.Access
	granted map[string]bool
}

// guard returns the objects with their steps closed, and then one whose steps open them.
func (s *shaper) guard(ctx context.Context, tx pgx.Tx, objects []drivers.Object) ([]drivers.Object, error) {
	h := handover{
		shaper: s, gates: map[string]native.Access{}, missing: map[string]bool{}, unable: map[string]bool{},
		source: native.ReadRoles(s.request.Access), owned: map[string][]native.Access{}, granted: map[string]bool{},
	}
	secured := false
	for _, object := range objects {
		for _, access := range accesses(object) {
			if access.Kind == native.OnSchema || access.Kind == native.OnDatabase {
				h.gates[access.Schema] = access
			}
			if object.Kind != native.Gates && h.getsOwner(access) {
				h.owned[access.Owner] = append(h.owned[access.Owner], access)
			}
		}
		if object.Kind == native.RowSecurity {
			secured = true
			s.checkExposure(object.Name)
		}
	}
	var fills []drivers.Step
	for i := range objects {
		object := &objects[i]
		object.Steps = slices.Clone(object.Steps)
		h.guard(object)
		// What a materialized view holds depends on which rows its owner sees.
		if secured && object.Kind == native.MaterializedView && (fills != nil || h.fillsAsOwner(accesses(*object)[0])) {
			for _, step := range object.Steps {
				if step.Stage == drivers.StageFinish {
					step.SQL = append([]string{"SET LOCAL row_security = on"}, step.SQL...)
					fills = append(fills, step)
				}
			}
			object.Steps = slices.DeleteFunc(object.Steps, func(step drivers.Step) bool { return step.Stage == drivers.StageFinish })
		}
	}
	h.steps = append(h.steps, fills...)
	err := h.database(ctx, tx, objects)
	h.report()
	return append(objects, drivers.Object{Steps: h.steps}), err
}

func accesses(object drivers.Object) []native.Access {
	return native.Unpack[native.Access](object.Native[native.Accesses])
}

// fillsAsOwner reports whether a materialized view gets an owner who sees the same rows as on the source.
func (h *handover) fillsAsOwner(view native.Access) bool {
	return !h.request.NoGrants && h.rights.mayOwn(view) && h.rights.roles[view.Owner].Bypass == view.Bypass
}

func (h *handover) guard(object *drivers.Object) {
	if object.Kind == native.Gates {
		return
	}
	open := drivers.Step{Stage: drivers.StageFinish, Label: "owner and grants of " + object.Name.String()}
	var closing []string
	for _, access := range accesses(*object) {
		if closing = append(closing, acl.Close(access)); h.request.NoGrants {
			h.checkOwnerless(object, access)
			continue
		}
		if carried := h.carried(access, &open); open.Refusals != nil || !h.staysClosed(*object, carried) {
			open.SQL = append(open.SQL, acl.Open(carried))
		}
	}
	switch {
	case closing == nil:
		return
	case object.Kind == native.TableAccess:
		open.Table, h.closing[object.Name] = object.Name, closing
	default:
		first := &object.Steps[0]
		open.Table, first.SQL = first.Table, slices.Concat(first.SQL, closing)
	}
	if open.SQL != nil {
		h.steps = append(h.steps, open)
	}
}

// staysClosed reports whether a table, or a sequence of its own, is to be just as its creation leaves it: the migrating role's alone.
func (h *handover) staysClosed(object drivers.Object, carried native.Access) bool {
	made := object.Kind == native.TableAccess || object.Kind == native.SequenceKind && object.Steps[0].Table.Name != ""
	return made && !h.request.Earlier && (carried.Owner == "" || carried.Owner == h.server.role) &&
		!slices.ContainsFunc(carried.Grants, func(grant native.Grant) bool { return grant.Role != h.server.role })
}

// checkOwnerless refuses a function that would lend the migrating role's rights to all who write a table, under --grants none.
func (h *handover) checkOwnerless(object *drivers.Object, access native.Access) {
	if access.Unasked && !access.Super && !access.Tied && access.Owner != h.server.role {
		object.Steps[0].Refusals = append(slices.Clone(object.Steps[0].Refusals), drivers.Refusal{
			Cause: fmt.Sprintf("The trigger function %s acts with the rights of its owner %s. Under --grants none it would have those of %s.",
				access.Identity, access.Owner, h.server.role),
			Remedy: "Leave out --grants none, or pass " + object.ExcludeFlag(),
		})
	}
}

// carried is the part of an object's Access that the target can have, with no role gaining by it.
// The step that opens the object gets a refusal for each role that stands in the way of the rest.
func (h *handover) carried(access native.Access, open *drivers.Step) native.Access {
	owner, grants := access.Owner, access.Grants
	if access.Tied || !h.rights.mayOwn(access) {
		refused := h.getsOwner(access) && h.demand(owner, open)
		if !refused {
			grants = append(grants, native.Grant{Role: owner, Privilege: "ALL"})
			h.unable[owner] = h.unable[owner] || !access.Tied
		}
		// No role has more rights than a superuser.
		if access.Lends && !access.Super && !access.Tied {
			if grants = nil; !refused {
				h.withhold(access, owner)
			}
		}
		access.Owner = ""
	}
	if access.Kind != native.OnSchema {
		for _, gate := range []string{access.Schema, ""} {
			grants = h.rights.narrow(grants, h.gates[gate])
		}
	}
	// The owner of an extension's parts is whoever installed it.
	access.Grants = slices.DeleteFunc(grants, func(grant native.Grant) bool { return !h.mayGet(grant, open, grant.Role == owner) })
	return access
}

// withhold answers an object whose users would act with the migrating role's rights, in place of its owner's.
func (h *handover) withhold(access native.Access, owner string) {
	cause := fmt.Sprintf("%s acts with the rights of its owner %s, and cannot have that owner on the target.", access.Identity, owner)
	remedy := "Run there: " + strings.Join(h.fixes(owner, []native.Access{access}), "; ")
	if access.Unasked {
		h.refuse(drivers.Name{}, "", "The trigger function "+cause, remedy+". Or give the function another owner on the source.")
	} else {
		h.differs(cause + " It gets no grants, so only " + h.server.role + " can use it. " + remedy)
	}
}

func (h *handover) report() {
	h.reportMembers()
	if names := slices.Sorted(maps.Keys(h.missing)); names != nil {
		h.note(drivers.Name{}, "The target lacks these roles, so their grants are not carried: "+strings.Join(names, ", ")+".")
	}
	maps.DeleteFunc(h.unable, func(_ string, unable bool) bool { return !unable })
	if names := slices.Sorted(maps.Keys(h.unable)); names != nil {
		h.note(drivers.Name{}, fmt.Sprintf("The role %s keeps objects that it cannot give to their owners: %s. An owner must exist on the target, "+
			"be granted to that role, and have CREATE on the object's schema.", h.server.role, strings.Join(names, ", ")))
	}
}

// checkExposure refuses a table of the target's own that would show the rows which the source's policies hide.
func (s *shaper) checkExposure(table drivers.Name) {
	if i, selected := s.at[table]; selected && slices.Contains(s.rights.exposed, s.Tables[i].Name) {
		s.Refusals = append(s.Refusals, drivers.Refusal{
			Table: table.String(), Cause: "has row-level security on the source, but the target's own table has none, and other roles may read it.",
			Remedy: "Run there: ALTER TABLE " + quoteName(s.Tables[i].Name) + " ENABLE ROW LEVEL SECURITY", Adoption: true,
		})
	}
}
