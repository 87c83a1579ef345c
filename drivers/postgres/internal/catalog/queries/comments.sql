-- The statements that set the comments of objects. Those of tables are in the schema model.
SELECT d.classoid, d.objoid, format('COMMENT ON %s IS %L', CASE
    WHEN o.type LIKE '% column' THEN 'COLUMN ' || o.identity
    WHEN o.type = 'domain constraint' THEN format('CONSTRAINT %I ON DOMAIN %s', k.conname, k.contypid::regtype)
    WHEN o.type = 'statistics object' THEN 'STATISTICS ' || o.identity
    WHEN o.type = 'aggregate' THEN 'ROUTINE ' || o.identity
    ELSE upper(o.type) || ' ' || o.identity END, d.description)
FROM (
  SELECT * FROM pg_description d
  WHERE objoid >= 16384 AND classoid NOT IN ('pg_extension'::regclass, 'pg_largeobject'::regclass)
    AND NOT EXISTS (SELECT FROM pg_class c WHERE (c.tableoid, c.oid) = (d.classoid, d.objoid) AND c.relkind IN ('r', 'p'))
    AND NOT EXISTS (SELECT FROM pg_depend e WHERE (e.classid, e.objid, e.deptype) = (d.classoid, d.objoid, 'e'))
  OFFSET 0) d
CROSS JOIN LATERAL pg_identify_object(d.classoid, d.objoid, d.objsubid) o
LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (d.classoid, d.objoid)
WHERE o.type <> 'table constraint'
ORDER BY 3
