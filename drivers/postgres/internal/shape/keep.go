package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstock-db/penstock/drivers"
	"github.com/penstock-db/penstock/drivers/internal/postgresconn"
	"github.com/penstock-db/penstock/drivers/postgres/internal/catalog"
	"github.com/penstock-db/penstock/drivers/postgres/internal/native"
)

// keepTables takes PostgreSQL's own tables as they are declared.
func (s *shaper) keepTables() {
	for _, from := range s.request.Tables {
		to := from
		to.Columns, to.Storage, to.Unfollowable = slices.Clone(from.Columns), "", ""
		upper := to.Name.Name != strings.ToLower(to.Name.Name)
		for i, column := range from.Columns {
			if s.override(from.Name, column, &to.Columns[i]) {
				to.Wire = ""
			}
			upper = upper || column.Name != strings.ToLower(column.Name)
		}
		if strings.HasPrefix(to.Wire, catalog.VersionedWire) && !strings.HasPrefix(to.Wire, fmt.Sprint(catalog.VersionedWire, s.target.Major, "-")) {
			to.Wire = ""
		}
		if s.request.Lower && upper {
			s.refuse(from.Name, "", "has names in upper case, which cannot be folded between PostgreSQL servers: views, functions and constraints spell them out.",
				"Leave out --names lower, or rename them on the source.")
		}
		for _, needed := range native.Unpack[drivers.Name](from.Native[native.Needs]) {
			if _, selected := s.at[needed]; !selected && !slices.Contains(native.Unpack[drivers.Name](from.Native[native.Parents]), needed) {
				s.refuse(from.Name, "", "cannot be created without "+needed.String()+", which is left out.", "Migrate both, or neither.")
			}
		}
		s.Tables = append(s.Tables, to)
	}
}

// usableObjects leaves out, or refuses, what the target's server lacks the means for.
func (s *shaper) usableObjects() []drivers.Object {
	var objects []drivers.Object
	for _, object := range s.request.Objects {
		name := object.Name.Name
		switch missing := !slices.Contains(s.server.extensions, name); {
		case object.Kind == native.OptionalExtension && missing:
			s.note(drivers.Name{}, "The extension "+name+" is not carried: the target's server does not have it.")
		case object.Kind == native.Extension && missing:
			s.refuse(drivers.Name{}, "", "The schema needs the extension "+name+", which the target's server does not have.", "Install it on that server.")
		case object.Kind == native.Role && !slices.Contains(s.server.roles, name):
			s.refuse(object.Needs[0], "", "has a policy for the role "+name+", which the target does not have.", "CREATE ROLE "+postgresconn.Quote(name))
		default:
			objects = append(objects, withUndo(object))
		}
	}
	return objects
}

// droppable names the objects that can be made again when their definition changes on the source.
var droppable = map[string]string{"view": "VIEW", "materialized view": "MATERIALIZED VIEW"}

func withUndo(object drivers.Object) drivers.Object {
	if kind := droppable[object.Kind]; kind != "" && len(object.Steps) > 0 && object.Steps[0].Undo == nil {
		object.Steps = slices.Clone(object.Steps)
		object.Steps[0].Undo = []string{fmt.Sprintf("DROP %s IF EXISTS %s CASCADE", kind, postgresconn.QuoteName(object.Name))}
	}
	return object
}
