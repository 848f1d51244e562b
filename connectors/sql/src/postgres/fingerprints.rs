//! Fingerprints of a database's schemas, so that a sync reads only those that may have changed.
//!
//! A change to a catalog row gives it a new `xmin` and `ctid`, which the server hashes. A schema's
//! fingerprint covers its relations, those elsewhere that they name, and what any of them may name.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use tributary_sdk::Result;
use tributary_sdk::sql::{Row, Session};

use super::queries::heirs;

/// In place of a schema or a relation: the whole database.
const EVERYWHERE: u32 = 0;

/// A row's hash. The difference of two ages is the cheapest way to a number from `xmin`.
/// `more` is what changes in place, or in a catalog that only a superuser can read.
macro_rules! hash {
    ($($more:literal)?) => {
        concat!(" hashtidextended(ctid, (age(xmin)::bigint - (select age('3'::xid)))", $(" # ", $more,)? ") ")
    };
}

/// A catalog's rows, each as a part of a relation. They are hashed before they are grouped, which may be on disk.
macro_rules! parts {
    ($relation:literal, $rows:literal $(, $more:literal)?) => {
        concat!(" union all select ", $relation, ", null::oid, null::oid,", hash!($($more)?), "from ", $rows)
    };
}

const RELATIONS: &str = concat!(
    "select relation, max(schema), max(root), sum(hash)
     from (select oid as relation, case relkind when 'c' then 0::oid else relnamespace end as schema,
                  case when relispartition then pg_partition_root(oid)::oid end as root,",
    hash!("hashnameextended(pg_get_userbyid(relowner), hashfloat4extended(reltuples, relpages))"),
    "as hash from pg_class where relnamespace <> 'pg_toast'::regnamespace::oid and relpersistence <> 't'",
    parts!("attrelid", "pg_attribute where attnum > 0"),
    parts!("objoid", "pg_description where classoid = 'pg_class'::regclass"),
    parts!("adrelid", "pg_attrdef"),
    parts!("indrelid", "pg_index", "indisvalid::int"),
    parts!("conrelid", "pg_constraint"),
    parts!("ev_class", "pg_rewrite"),
    parts!("partrelid", "pg_partitioned_table"),
    parts!("ftrelid", "pg_foreign_table"),
    parts!("objid", "pg_depend where refclassid = 'pg_extension'::regclass and classid = 'pg_class'::regclass"),
    ") part group by relation having max(schema) is not null"
);

/// Which relation names which: in a foreign key, a view, a default, as a column's type, or as an heir.
/// What a type or a function names is named `EVERYWHERE`.
const REFERENCES: &str = concat!(
    "select root, heir from",
    heirs!(),
    "union all
    select conrelid, confrelid from pg_constraint where contype = 'f'
    union all
    select case classid when 'pg_class'::regclass then objid
                        when 'pg_rewrite'::regclass then (select ev_class from pg_rewrite where oid = objid)
                        when 'pg_attrdef'::regclass then (select adrelid from pg_attrdef where oid = objid) end,
           case refclassid when 'pg_class'::regclass then refobjid
                else (select typrelid from pg_type
                      where oid = (select coalesce(nullif(typelem, 0), oid) from pg_type where oid = refobjid)) end
    from (select distinct classid, objid, refclassid, refobjid from pg_depend
          where deptype = 'n' and refclassid in ('pg_class'::regclass, 'pg_type'::regclass)
            and (classid in ('pg_class'::regclass, 'pg_rewrite'::regclass, 'pg_attrdef'::regclass, 'pg_type'::regclass)
                 or (classid, refclassid) = ('pg_proc'::regclass, 'pg_type'::regclass))) d"
);

/// All else that a type, a default or a view is printed with. Rows that are as `initdb` made them have no age.
/// A server that was restored to an earlier time gives out the same `xmin` again, so its start counts too.
const SHARED: &str = concat!(
    "select concat_ws(' ', pg_postmaster_start_time(), current_schemas(false), current_setting('IntervalStyle'),
            current_setting('extra_float_digits'), current_setting('bytea_output'), current_setting('lc_monetary'),
            current_setting('standard_conforming_strings'), current_setting('quote_all_identifiers'), sum(",
    hash!(),
    ")) from (select ctid, xmin from pg_namespace where nspname !~ '^pg_(toast_)?temp_'
             union all select ctid, xmin from pg_type where typrelid = 0 and (typelem = 0 or typlen <> -1)
             union all select ctid, xmin from pg_enum union all select ctid, xmin from pg_proc
             union all select ctid, xmin from pg_operator union all select ctid, xmin from pg_opclass
             union all select ctid, xmin from pg_cast union all select ctid, xmin from pg_collation
             union all select ctid, xmin from pg_ts_config union all select ctid, xmin from pg_ts_dict
             union all select ctid, xmin from pg_foreign_server) part
       where age(xmin) < 2147483647"
);

struct Relation {
    schema: u32,
    /// A partition's root, whose schema it counts for. Otherwise the relation itself.
    root: u32,
    hash: u64,
}

pub(super) struct Fingerprints {
    shared: u64,
    by_schema: HashMap<u32, u64>,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn oid(row: Row<'_>, column: usize) -> Option<u32> {
    row.get(column)?.parse().ok()
}

impl Fingerprints {
    /// Must come before the schemas are read, as some functions see past the snapshot.
    pub(super) fn take(session: &Session, identity: &str) -> Result<Self> {
        let mut relations = HashMap::new();
        session.all(RELATIONS, &[], |row| {
            let [own, schema] = [0, 1].map(|column| oid(row, column).unwrap_or(EVERYWHERE));
            let root = oid(row, 2).unwrap_or(own);
            relations
                .insert(own, Relation { schema, root, hash: digest((own, root, row.text(3))) });
        })?;
        let root = |relation: &'_ Relation| {
            let root = relations.get(&relation.root).unwrap_or(relation);
            (root.schema, root.hash)
        };
        let mut by_schema = HashMap::<u32, u64>::new();
        let mut add = |schema, hash| {
            let sum = by_schema.entry(schema).or_default();
            *sum = sum.wrapping_add(hash);
        };
        relations.values().for_each(|relation| add(root(relation).0, relation.hash));
        session.all(REFERENCES, &[], |row| {
            let find = |column| relations.get(&oid(row, column)?);
            // A temporary relation is not among them, and neither is what it names.
            let from = oid(row, 0).map_or(Some(EVERYWHERE), |_| Some(root(find(0)?).0));
            if let Some((from, named)) = from.zip(find(1)) {
                add(from, digest((named.hash, root(named))));
            }
        })?;
        let shared = session.all(SHARED, &[], |row| row.text(0).to_owned())?;
        Ok(Self { shared: digest((identity, shared, by_schema.get(&EVERYWHERE))), by_schema })
    }

    pub(super) fn of(&self, schema: i64) -> Vec<u8> {
        let own = u32::try_from(schema).ok().and_then(|schema| self.by_schema.get(&schema));
        [self.shared, own.copied().unwrap_or_default()].map(u64::to_le_bytes).concat()
    }
}
