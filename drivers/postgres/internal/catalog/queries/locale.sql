-- The database's default collation. The column for a provider's own locale has had two names.
SELECT coalesce(CASE j ->> 'datlocprovider' WHEN 'i' THEN 'ICU ' WHEN 'b' THEN 'builtin ' END || coalesce(j ->> 'datlocale', j ->> 'daticulocale'),
  replace(d.datcollate, 'utf8', 'UTF-8'))
FROM pg_database d, to_jsonb(d) j WHERE d.datname = current_database()
