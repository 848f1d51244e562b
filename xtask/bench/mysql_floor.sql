-- The floor: the same metadata, read out of MySQL and stored nowhere.
select table_schema, table_name, table_type, table_comment from information_schema.tables
where table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema');
select table_schema, table_name, column_name, column_type, is_nullable, column_default, column_comment
from information_schema.columns where table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema');
select table_schema, table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
from information_schema.key_column_usage;
