package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/penstock-db/penstock/drivers/internal/logtail"
	"github.com/penstock-db/penstock/drivers/internal/postgres/postgresconn"
)

// stamped are the catalogs from which definitions are read. A statement that changes one leaves a row of its own transaction there, or fewer rows.
var stamped = strings.Fields(`pg_aggregate pg_am pg_amop pg_amproc pg_attrdef pg_attribute pg_auth_members pg_cast pg_class pg_collation
	pg_constraint pg_conversion pg_db_role_setting pg_default_acl pg_depend pg_description pg_enum pg_event_trigger pg_extension
	pg_foreign_data_wrapper pg_foreign_server pg_index pg_inherits pg_language pg_namespace pg_opclass pg_operator pg_opfamily
	pg_partitioned_table pg_policy pg_proc pg_publication pg_publication_rel pg_range pg_rewrite pg_seclabel pg_sequence pg_statistic_ext
	pg_transform pg_trigger pg_ts_config pg_ts_config_map pg_ts_dict pg_ts_parser pg_ts_template pg_type`)

// stampQuery says nothing where rows have a say in the catalog: those of large objects, and of the tables of extensions and of penstock's schemas.
var stampQuery = `SELECT CASE WHEN NOT EXISTS (SELECT FROM pg_largeobject_metadata) AND NOT EXISTS (SELECT FROM pg_extension WHERE extconfig IS NOT NULL)
	AND NOT EXISTS (SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND nspname ~ '^(penstock$|_penstock_)' AND (nspname, relname) <> ('penstock', 'ledger'))
	THEN concat_ws(' ', (SELECT xmin FROM pg_database WHERE datname = current_database()), (SELECT sum(hashtextextended(r::text, 0)) FROM pg_roles r),
		(SELECT string_agg(subname, ' ' ORDER BY subname) FROM pg_subscription),
		(SELECT concat(count(*), '/', sum(hashint8extended(xmin::text::int8, 0))) FROM (SELECT xmin FROM ` + strings.Join(stamped, " UNION ALL SELECT xmin FROM ") + `) made))
	ELSE '' END`

// Stamp is empty for a role that may not read all that it needs.
func (s *source) Stamp(ctx context.Context) (stamp string, err error) {
	err = s.pool.With(ctx, func(conn *pgx.Conn) error {
		err := conn.QueryRow(ctx, stampQuery).Scan(&stamp)
		if postgresconn.Code(err) == "42501" {
			return nil
		}
		return err
	})
	if stamp == "" {
		return "", err
	}
	return logtail.Tag(stamp), err
}
