-- What belongs to what, and what needs what. A table can exist without what its indexes and constraints need.
SELECT DISTINCT d.classid, d.objid, d.refclassid, d.refobjid, d.deptype::text
FROM pg_depend d
LEFT JOIN pg_constraint k ON d.classid = 'pg_constraint'::regclass AND k.oid = d.objid AND k.conrelid <> 0
LEFT JOIN pg_index i ON d.classid = 'pg_class'::regclass AND i.indexrelid = d.objid
WHERE d.objid >= 16384 AND d.refobjid >= 16384 AND (d.classid, d.objid) <> (d.refclassid, d.refobjid)
  AND d.deptype IN ('n', 'a', 'i', 'e') AND (d.deptype <> 'n' OR k.oid IS NULL AND i.indexrelid IS NULL)
ORDER BY 1, 2, 3, 4, 5
