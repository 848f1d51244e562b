-- The floor: the same metadata, copied out of PostgreSQL and stored nowhere.
copy (select n.nspname, c.relname, c.relkind, d.description
      from pg_class c join pg_namespace n on n.oid = c.relnamespace
      left join pg_description d on (d.classoid, d.objoid, d.objsubid) = ('pg_class'::regclass, c.oid, 0)
      where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)') to stdout;
copy (select a.attrelid, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
             pg_get_expr(f.adbin, f.adrelid), d.description
      from pg_attribute a join pg_class c on c.oid = a.attrelid join pg_namespace n on n.oid = c.relnamespace
      left join pg_attrdef f on (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
      left join pg_description d on (d.classoid, d.objoid, d.objsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
      where a.attnum > 0 and not a.attisdropped
        and c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)') to stdout;
copy (select conrelid, contype, conkey, confrelid, confkey from pg_constraint where contype in ('p', 'u', 'f')) to stdout;
