-- What belongs to what, and what needs what. What an index or a constraint needs has the kind u,
-- since its table can exist without it. A foreign key's parent is in the schema model.
SELECT DISTINCT d.classid, d.objid, d.refclassid, d.refobjid,
  CASE WHEN d.deptype = 'n' AND (k.oid IS NOT NULL OR i.indexrelid IS NOT NULL) THEN 'u' ELSE d.deptype::text END
FROM pg_depend d
LEFT JOIN pg_constraint k ON d.classid = 'pg_constraint'::regclass AND k.oid = d.objid AND k.conrelid <> 0
LEFT JOIN pg_index i ON d.classid = 'pg_class'::regclass AND i.indexrelid = d.objid
WHERE d.objid >= 16384 AND d.refobjid >= 16384 AND (d.classid, d.objid) <> (d.refclassid, d.refobjid)
  AND d.deptype IN ('n', 'a', 'i', 'e') AND (d.deptype <> 'n' OR k.contype IS DISTINCT FROM 'f')
ORDER BY 1, 2, 3, 4, 5
