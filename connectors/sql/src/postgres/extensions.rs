//! What extensions own, and Tributary's own store. Both are machinery, and are left out as the system catalogs are.

use std::collections::HashSet;

use tributary_sdk::Result;
use tributary_sdk::sql::Session;

/// Schemas, with an empty second name, and tables and views.
const OWNED: &str = "
    with owned as (select classid, objid from pg_depend where refclassid = 'pg_extension'::regclass and deptype = 'e')
    select nspname::text, '' from owned join pg_namespace n on (classid, objid) = ('pg_namespace'::regclass, n.oid)
    union all
    select nspname::text, relname::text
    from owned join pg_class c on (classid, objid) = ('pg_class'::regclass, c.oid)
    join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition
    union all
    select nspname::text, '' from pg_namespace n
    where nspname = 'tributary'
      and (select count(*) from pg_class where relnamespace = n.oid and relname in ('format', 'entry_groups')) = 2";

/// The objects that the extensions of one database own.
#[derive(Default)]
pub(crate) struct Owned(HashSet<(String, String)>);

impl Owned {
    pub(crate) fn load(session: &Session) -> Result<Self> {
        let names = session.all(OWNED, &[], |row| (row.text(0).into(), row.text(1).into()))?;
        Ok(Self(names.into_iter().collect()))
    }

    /// All in such a schema counts as the extension's, as TimescaleDB's chunks do.
    pub(crate) fn has_schema(&self, schema: &str) -> bool {
        self.has_table(schema, "")
    }

    pub(crate) fn has_table(&self, schema: &str, table: &str) -> bool {
        self.0.contains(&(schema.into(), table.into()))
    }

    pub(super) fn tables_in(&self, schema: &str) -> impl Iterator<Item = &str> {
        let own = self.0.iter().filter(move |(other, table)| other == schema && !table.is_empty());
        own.map(|(_, table)| table.as_str())
    }
}
