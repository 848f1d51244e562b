//! The catalog queries, for PostgreSQL 12 and later. Where there is a `$1`, it is an array of OIDs.
//!
//! Only `DEFINITIONS` can wait for a lock on a user's table, so a running migration holds up
//! nothing else.

pub(super) const VERSION: &str =
    "select current_setting('server_version_num'), current_setting('server_version')";

pub(super) const IS_UNICODE: &str = "select current_setting('server_encoding') = 'UTF8'";

pub(super) const SYSTEM_IDENTIFIER: &str = "select system_identifier from pg_control_system()";

pub(super) const DATABASES: &str = "
    select oid, datname, pg_get_userbyid(datdba), shobj_description(oid, 'pg_database'),
           datallowconn and has_database_privilege(oid, 'connect'), datistemplate, datname = current_database()
    from pg_database order by datname";

pub(super) const SCHEMAS: &str = "
    select n.oid, nspname, pg_get_userbyid(nspowner), description, nspname ~ '^(pg_|information_schema$)'
    from pg_namespace n
    left join pg_description d on (d.classoid, d.objoid) = ('pg_namespace'::regclass, n.oid)
    where nspname !~ '^pg_(toast|temp_)' order by nspname";

/// Whether an OID is one of the schemas'. `= any($1::oid[])` would parse the array for every
/// row; with `is true` this is one hashed set, and never a join that stale statistics could spoil.
macro_rules! in_schemas {
    ($oid:literal) => {
        concat!(" (", $oid, " in (select unnest($1::oid[]))) is true ")
    };
}

/// The relations that become entries, as `c`. A partition is a part of its root, not a table.
macro_rules! listed {
    () => {
        concat!(
            " c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition and",
            in_schemas!("c.relnamespace")
        )
    };
}

/// The relation with this OID, or its root if it is a partition.
macro_rules! root {
    ($oid:literal) => {
        concat!(" coalesce(pg_partition_root(", $oid, ")::oid, ", $oid, ") ")
    };
}

/// That relation's row, as `target`. `offset 0` keeps it one look-up in an index, whatever the
/// planner believes of the catalogs' sizes.
macro_rules! target {
    ($oid:literal) => {
        concat!(
            " lateral (select oid, relnamespace, relname, relkind from pg_class where oid =",
            root!($oid),
            "offset 0) target "
        )
    };
}

/// Each table, as `root`, with each that inherits from it at any depth, as `heir`. Partitions are not among them.
macro_rules! heirs {
    () => {
        " (with recursive direct as (
             select inhparent, inhrelid from pg_inherits where not (select relispartition from pg_class where oid = inhrelid)),
           heirs (root, heir) as (table direct union select root, inhrelid from heirs join direct on inhparent = heir)
           table heirs) heirs "
    };
}
pub(super) use heirs;

pub(super) const COUNT: &str = concat!("select count(*) from pg_class c where", listed!());

/// A table that was never analyzed has -1 rows or, before PostgreSQL 14, no rows in no pages.
/// The rows of the tables that inherit from one count as its own, as they do in a query.
pub(super) const RELATIONS: &str = concat!(
    "select c.oid, c.relnamespace, c.relname, c.relkind, c.relpersistence, pg_get_userbyid(c.relowner),
            (select description from pg_description where (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, 0)),
            case when c.relkind = 'p' then parts.estimate
                 when heirs.estimate is not null then heirs.estimate + greatest(c.reltuples, 0)
                 when c.relkind <> 'v' and c.reltuples >= 0
                      and (c.relpages > 0 or current_setting('server_version_num')::int >= 140000) then c.reltuples
            end::bigint,
            coalesce(parts.pages, c.relpages + coalesce(heirs.pages, 0)) * current_setting('block_size')::bigint,
            parts.count, p.partstrat, p.partattrs, s.srvname
     from pg_class c
     left join pg_partitioned_table p on p.partrelid = c.oid
     left join pg_foreign_table f on f.ftrelid = c.oid
     left join pg_foreign_server s on s.oid = f.ftserver
     left join (select pg_partition_root(oid)::oid as root, count(*), sum(relpages) as pages,
                       sum(reltuples::float8) filter (where reltuples >= 0) as estimate
                from pg_class where relispartition and relkind in ('r', 'f') group by 1) parts on parts.root = c.oid
     left join (select root, sum(relpages) as pages, sum(reltuples::float8) filter (where reltuples > 0) as estimate
                from",
    heirs!(),
    "join pg_class on oid = heir group by 1) heirs on heirs.root = c.oid
     where",
    listed!(),
    "order by c.oid"
);

/// Table by table, so that rows flow at once and a few schemas cost little.
/// A default names no column, so it can be printed without opening its table.
macro_rules! columns_where {
    ($($condition:tt)*) => {
        concat!(
            "select c.oid, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod), a.atttypid, a.attnotnull,
                    case when a.atthasdef and a.attgenerated = ''
                         then (select pg_get_expr(adbin, 0) from pg_attrdef where (adrelid, adnum) = (c.oid, a.attnum)) end,
                    a.description, a.attidentity, a.attgenerated
             from (select oid from pg_class c where ",
            $($condition)*,
            " order by oid offset 0) c,
             lateral (select attnum, attname, atttypid, atttypmod, attnotnull, atthasdef, attidentity, attgenerated, description
                      from pg_attribute
                      left join (select objsubid, description from pg_description
                                 where (objoid, classoid) = (c.oid, 'pg_class'::regclass) order by objsubid offset 0) d
                        on objsubid = attnum
                      where attrelid = c.oid and attnum > 0 and not attisdropped offset 0) a
             order by c.oid, a.attnum"
        )
    };
}

pub(super) const COLUMNS: &str = columns_where!(listed!());

/// Relations, each with the name of a column that can give a null even if it is declared NOT NULL. The
/// constraint may be NOT VALID, or be missing from an heir, and nothing enforces it on a foreign table.
pub(crate) const UNSURE_OF_NULLS: &str = concat!(
    "with unchecked as (
       select conrelid as oid, conkey[1] as attnum from pg_constraint where contype = 'n' and not convalidated and conrelid <> 0
       union all
       select attrelid, attnum from pg_foreign_table join pg_attribute on attrelid = ftrelid where attnum > 0 and attnotnull)
     select", root!("oid"), "as oid, attname::text
     from unchecked u join pg_attribute a on (attrelid, a.attnum) = (oid, u.attnum)
     union
     select root, attname::text from", heirs!(), "join pg_attribute on attrelid = heir
     where attnum > 0 and (not attnotnull or (attrelid, attnum) in (table unchecked))
     order by 1"
);

pub(super) const COMPOSITE_FIELDS: &str = columns_where!("c.relkind = 'c'");

/// Every type but the row types of tables and the arrays of those, which grow with the estate.
pub(super) const TYPES: &str = "
    select t.oid, t.typname, t.typtype, t.typcategory, t.typbasetype, t.typelem, t.typrelid,
           pg_get_expr(t.typdefaultbin, 0)
    from pg_type t left join pg_type e on e.oid = t.typelem
    where coalesce(e.typrelid, t.typrelid) in (select oid from pg_class where relkind = 'c' union all select 0::oid)";

pub(super) const ENUM_MEMBERS: &str =
    "select enumtypid, enumlabel from pg_enum order by enumtypid, enumsortorder";

/// Unique indexes are keys too, unless they are partial or on an expression. One that is also an
/// exclusion is a key `WITHOUT OVERLAPS`.
pub(super) const KEYS: &str = concat!(
    "select i.indrelid, (select relname from pg_class where oid = i.indexrelid), i.indisprimary, i.indkey, i.indnkeyatts,
            i.indisexclusion
     from pg_index i join pg_class c on c.oid = i.indrelid
     where i.indisunique and i.indisvalid and i.indpred is null and i.indexprs is null and",
    listed!(),
    "order by i.indrelid"
);

/// Only a key with a PERIOD refers to an exclusion index. A key that is NOT ENFORCED is not validated either.
pub(super) const FOREIGN_KEYS: &str = concat!(
    "select",
    root!("k.conrelid"),
    ", k.oid, k.conname, target.relnamespace, target.relname,
            (select attname from pg_attribute where (attrelid, attnum) = (k.conrelid, k.conkey[part])),
            (select attname from pg_attribute where (attrelid, attnum) = (k.confrelid, k.confkey[part])),
            (select indisexclusion from pg_index where indexrelid = k.conindid), k.convalidated
     from (select *, generate_subscripts(conkey, 1) as part from pg_constraint
           where contype = 'f' and conparentid = 0 and (",
    in_schemas!("connamespace"),
    "or conrelid in (select oid from pg_class where relispartition))) k,",
    target!("k.confrelid"),
    "order by 1, k.oid, part"
);

pub(super) const DEPENDENCIES: &str = concat!(
    "select distinct r.ev_class, target.relnamespace, target.relname
     from pg_rewrite r,
          lateral (select distinct refobjid from pg_depend
                   where (classid, objid, refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)) d,",
    target!("d.refobjid"),
    "where r.ev_type = '1' and target.oid <> r.ev_class and target.relkind in ('r', 'p', 'v', 'm', 'f') and",
    in_schemas!("(select relnamespace from pg_class where oid = r.ev_class)"),
    "order by 1, 2, 3"
);

/// Under column 0, a view's query or a partition key; under any other, a generated column's expression.
pub(super) const DEFINITIONS: &str = "
    select oid, 0, case relkind when 'p' then pg_get_partkeydef(oid) else pg_get_viewdef(oid, true) end
    from pg_class where oid = any(array(select unnest($1::oid[]))) and relkind in ('p', 'v', 'm')
    union all
    select adrelid, adnum, pg_get_expr(adbin, adrelid)
    from pg_attrdef join pg_attribute on (attrelid, attnum) = (adrelid, adnum)
    where adrelid = any(array(select unnest($1::oid[]))) and attgenerated <> ''";
