-- The statements that lineage is timed on, with the tables that they read: the server's own views,
-- and as many of the estate's.
set search_path = '';
with relations as (
  select c.oid, nspname, relname, relkind from pg_class c join pg_namespace n on n.oid = relnamespace
  where relkind in ('r', 'v') and nspname in ('pg_catalog', 'information_schema', 's0000', 'v0000')
)
select json_build_object(
  'tables', (select json_agg(json_build_object('path', array[nspname, relname], 'columns', (
    select json_agg(attname order by attnum) from pg_attribute where attrelid = r.oid and attnum > 0))) from relations r),
  'statements', (select json_agg(pg_get_viewdef(oid) order by oid) from relations where relkind = 'v'));
