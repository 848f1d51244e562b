-- A dbt manifest with a model for each table of the estate. Each model and each of its columns is
-- documented, and each model depends on the table that its foreign key refers to.
with models as (
  select c.oid, n.nspname as schema, c.relname as alias, n.nspname || '_' || c.relname as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind = 'r' and n.nspname ~ '^s[0-9]+$'
)
select json_build_object(
  'metadata', json_build_object(
    'dbt_schema_version', 'https://schemas.getdbt.com/dbt/manifest/v12.json',
    'invocation_id', gen_random_uuid(), 'adapter_type', 'postgres'),
  'nodes', json_object_agg('model.estate.' || m.name, json_build_object(
    'resource_type', 'model', 'package_name', 'estate', 'name', m.name,
    'database', current_database(), 'schema', m.schema, 'alias', m.alias,
    'relation_name', format('"%s"."%s"."%s"', current_database(), m.schema, m.alias),
    'original_file_path', format('models/%s/%s.sql', m.schema, m.name),
    'description', 'What dbt says of ' || m.name,
    'config', json_build_object('enabled', true, 'materialized', 'table'),
    'meta', json_build_object('owner', 'team-' || m.schema || '@example.com'),
    'depends_on', json_build_object('nodes', array(
      select 'model.estate.' || m.schema || '_' || parent.relname
      from pg_constraint k join pg_class parent on parent.oid = k.confrelid where k.conrelid = m.oid)),
    'columns', (
      select json_object_agg(a.attname, json_build_object(
        'name', a.attname, 'description', format('What dbt says of %s in %s', a.attname, m.name),
        'data_type', format_type(a.atttypid, a.atttypmod),
        'meta', '{}'::json, 'constraints', '[]'::json, 'quote', null, 'tags', '[]'::json) order by a.attnum)
      from pg_attribute a where a.attrelid = m.oid and a.attnum > 0))),
  'sources', '{}'::json,
  'exposures', '{}'::json)
from models m;
