WITH routines AS (
  SELECT p.tableoid AS class, p.*, n.nspname::text AS space, p.proname::text AS name,
    format('SELECT FROM pg_proc WHERE oid = to_regprocedure(%L)', p.oid::regprocedure) AS present
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
  WHERE USERS(n) AND OURS(p) AND p.proname !~ '^_penstock_')
SELECT p.class, p.oid, CASE p.prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, p.space, p.name, 'create',
  format('%s AND pg_get_functiondef(oid) = %L', p.present, d.definition), ARRAY['SET LOCAL check_function_bodies = off', d.definition]
FROM routines p, LATERAL (SELECT pg_get_functiondef(p.oid) WHERE p.prokind <> 'a' OFFSET 0) d (definition)
UNION ALL
SELECT p.class, p.oid, 'aggregate', p.space, p.name, 'create', p.present,
  ARRAY[format('CREATE AGGREGATE %I.%I (%s) (%s)', p.space, p.name, coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
    'SFUNC = ' || a.aggtransfn::text, 'STYPE = ' || format_type(a.aggtranstype, NULL), 'SSPACE = ' || nullif(a.aggtransspace, 0),
    'INITCOND = ' || quote_literal(a.agginitval), 'FINALFUNC = ' || nullif(a.aggfinalfn::text, '-'),
    CASE WHEN a.aggfinalextra THEN 'FINALFUNC_EXTRA' END,
    'FINALFUNC_MODIFY = ' || CASE a.aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
    'COMBINEFUNC = ' || nullif(a.aggcombinefn::text, '-'), 'SERIALFUNC = ' || nullif(a.aggserialfn::text, '-'),
    'DESERIALFUNC = ' || nullif(a.aggdeserialfn::text, '-'), 'MSFUNC = ' || nullif(a.aggmtransfn::text, '-'),
    'MINVFUNC = ' || nullif(a.aggminvtransfn::text, '-'), 'MSTYPE = ' || format_type(nullif(a.aggmtranstype, 0), NULL),
    'MSSPACE = ' || nullif(a.aggmtransspace, 0), 'MINITCOND = ' || quote_literal(a.aggminitval),
    'MFINALFUNC = ' || nullif(a.aggmfinalfn::text, '-'), CASE WHEN a.aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
    'MFINALFUNC_MODIFY = ' || CASE a.aggmfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
    'SORTOP = ' || OPERATOR_NAME(a.aggsortop), CASE a.aggkind WHEN 'h' THEN 'HYPOTHETICAL' END,
    'PARALLEL = ' || CASE p.proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END))]
FROM routines p JOIN pg_aggregate a ON a.aggfnoid = p.oid
UNION ALL
SELECT o.tableoid, o.oid, 'operator', n.nspname, o.oprname, 'create',
  format('SELECT FROM pg_operator WHERE oid = to_regoperator(%L) AND oprcode::oid <> 0', o.oid::regoperator),
  ARRAY[format('CREATE OPERATOR %I.%s (%s)', n.nspname, o.oprname, concat_ws(', ', 'FUNCTION = ' || o.oprcode::text,
    'LEFTARG = ' || format_type(nullif(o.oprleft, 0), NULL), 'RIGHTARG = ' || format_type(o.oprright, NULL),
    'COMMUTATOR = ' || OPERATOR_NAME(o.oprcom), 'NEGATOR = ' || OPERATOR_NAME(o.oprnegate),
    'RESTRICT = ' || nullif(o.oprrest::text, '-'), 'JOIN = ' || nullif(o.oprjoin::text, '-'),
    CASE WHEN o.oprcanhash THEN 'HASHES' END, CASE WHEN o.oprcanmerge THEN 'MERGES' END))]
FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace WHERE USERS(n) AND OURS(o) AND o.oprcode::oid <> 0
UNION ALL
SELECT c.tableoid, c.oid, 'cast', '', format('from %s to %s', c.castsource::regtype, c.casttarget::regtype), 'create',
  format('SELECT FROM pg_cast WHERE castsource = to_regtype(%L) AND casttarget = to_regtype(%L)', c.castsource::regtype, c.casttarget::regtype),
  ARRAY[format('CREATE CAST (%s AS %s) %s%s', c.castsource::regtype, c.casttarget::regtype,
    CASE c.castmethod WHEN 'f' THEN 'WITH FUNCTION ' || c.castfunc::regprocedure::text WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
    CASE c.castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END)]
FROM pg_cast c WHERE OURS(c)
