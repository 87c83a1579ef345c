WITH views AS MATERIALIZED (
  SELECT c.tableoid AS class, c.oid, c.relkind, c.relispopulated, n.nspname::text AS space, c.relname::text AS name,
    c.oid::regclass AS whole, pg_get_viewdef(c.oid) AS query,
    concat(' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = c.relam AND amname <> 'heap'),
      ' WITH (' || nullif(concat_ws(', ', OPTIONS(c.reloptions), (SELECT string_agg(format('toast.%I=%L', option_name, option_value), ', ')
        FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid = c.reltoastrelid)), '') || ')') AS options,
    format('SELECT FROM pg_class WHERE oid = to_regclass(%L) AND relkind = %L', c.oid::regclass, c.relkind) AS present
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('v', 'm') AND USERS(n) AND OURS(c))
SELECT v.class, v.oid, 'view', v.space, v.name, 'view', format('%s AND pg_get_viewdef(oid) = %L', v.present, v.query),
  format('CREATE OR REPLACE VIEW %s%s AS %s', v.whole, v.options, rtrim(v.query, ';')) || ARRAY(
    SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', v.whole, a.attname, pg_get_expr(f.adbin, f.adrelid))
    FROM pg_attrdef f JOIN pg_attribute a ON (a.attrelid, a.attnum) = (f.adrelid, f.adnum) WHERE f.adrelid = v.oid ORDER BY f.adnum)
FROM views v WHERE v.relkind = 'v'
UNION ALL
SELECT v.class, v.oid, 'materialized view', v.space, v.name, 'view', v.present,
  format('CREATE MATERIALIZED VIEW %s%s AS %s WITH NO DATA', v.whole, v.options, rtrim(v.query, ';')) || ARRAY(
    SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = v.oid AND indisvalid ORDER BY 1)
  || ARRAY(
    SELECT format('ALTER MATERIALIZED VIEW %s ALTER %I %s', v.whole, a.attname, action)
    FROM pg_attribute a, unnest(TUNING(a)) action WHERE a.attrelid = v.oid AND a.attnum > 0
    UNION ALL
    SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS %s', i.indexrelid::regclass, a.attnum, a.attstattarget)
    FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indexrelid WHERE i.indrelid = v.oid AND i.indisvalid AND a.attstattarget >= 0
    UNION ALL
    SELECT format('ALTER MATERIALIZED VIEW %s CLUSTER ON %I', v.whole, c.relname)
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indrelid = v.oid AND i.indisclustered ORDER BY 1)
FROM views v WHERE v.relkind = 'm'
UNION ALL
SELECT v.class, v.oid, 'materialized view', v.space, v.name, 'finish', v.present || ' AND relispopulated',
  ARRAY[format('REFRESH MATERIALIZED VIEW %s', v.whole), format('ANALYZE %s', v.whole)]
FROM views v WHERE v.relkind = 'm' AND v.relispopulated
