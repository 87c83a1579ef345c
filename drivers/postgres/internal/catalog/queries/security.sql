-- The tables that have row-level security or policies, and the roles that those name.
SELECT c.oid, c.relrowsecurity, c.relforcerowsecurity,
  ARRAY(SELECT DISTINCT pg_get_userbyid(id)::text FROM pg_policy p, unnest(p.polroles) id WHERE p.polrelid = c.oid AND id <> 0 ORDER BY 1)
FROM pg_class c
WHERE c.relrowsecurity OR c.relforcerowsecurity OR c.oid IN (SELECT polrelid FROM pg_policy)
ORDER BY c.oid::regclass::text
