-- Every sequence, with the column that owns it and the tables whose defaults use it.
SELECT c.oid, n.nspname, c.relname, c.oid::regclass::text, format_type(s.seqtypid, NULL), s.seqincrement,
  format('INCREMENT BY %s MINVALUE %s MAXVALUE %s START WITH %s CACHE %s %s',
    s.seqincrement, s.seqmin, s.seqmax, s.seqstart, s.seqcache, CASE WHEN s.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
  c.relpersistence = 'u',
  coalesce(o.refobjid, 0), coalesce(m.nspname, ''), coalesce(t.relname, ''), coalesce(o.refobjsubid, 0), coalesce(o.deptype = 'i', false),
  coalesce(u.tables, '{}'),
  has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
  coalesce(d.description, '')
FROM pg_sequence s
JOIN pg_class c ON c.oid = s.seqrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_depend o ON (o.classid, o.objid, o.refclassid) = ('pg_class'::regclass, c.oid, 'pg_class'::regclass) AND o.deptype IN ('a', 'i')
LEFT JOIN pg_class t ON t.oid = coalesce(pg_partition_root(o.refobjid)::oid, o.refobjid)
LEFT JOIN pg_namespace m ON m.oid = t.relnamespace
LEFT JOIN (
  SELECT p.refobjid, array_agg(DISTINCT format('"%s"."%s"', replace(q.nspname, '"', '""'), replace(r.relname, '"', '""'))) AS tables
  FROM pg_attrdef f
  JOIN pg_depend p ON (p.classid, p.objid, p.refclassid, p.deptype) = ('pg_attrdef'::regclass, f.oid, 'pg_class'::regclass, 'n')
  JOIN pg_class r ON r.oid = coalesce(pg_partition_root(f.adrelid)::oid, f.adrelid)
  JOIN pg_namespace q ON q.oid = r.relnamespace
  GROUP BY p.refobjid) u ON u.refobjid = c.oid
LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (c.oid, 'pg_class'::regclass, 0)
WHERE USERS(n) AND NOT EXISTS (
  SELECT FROM pg_depend e WHERE e.classid = 'pg_class'::regclass AND e.objid IN (c.oid, o.refobjid) AND e.deptype = 'e')
ORDER BY n.nspname, c.relname
