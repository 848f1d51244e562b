//! Choosing PostgreSQL's rows: blocks from all over the table, whose rows are then shuffled.

use tributary_sdk::Result;
use tributary_sdk::insights::Extent;
use tributary_sdk::sql::Parameter;

use super::{Plan, Target};

/// The rows of one block are alike, so this many blocks are read however few rows are wanted.
const BLOCKS: f64 = 1000.0;
/// How many more rows than are wanted the blocks should hold, since their number is left to chance.
const MARGIN: f64 = 1.25;

/// A standby has none of an unlogged table's rows, and a materialized view has none until it is refreshed.
const LAYOUT: &str = "
    with recursive tree as (
      select $1::regclass::oid as oid union select inhrelid from pg_inherits join tree on inhparent = tree.oid)
    select bool_and(relkind in ('r', 'm', 'p')), bool_or(relkind = 'f'),
           bool_or(not relispopulated or relpersistence = 'u' and pg_is_in_recovery()),
           row_security_active($1::regclass::oid), count(*) > 1,
           (sum(pg_relation_size(oid)) / current_setting('block_size')::int)::bigint
    from tree join pg_class using (oid)";

/// How a table is stored, with its partitions and the tables that inherit from it.
#[derive(Default)]
struct Layout {
    has_blocks: bool,
    is_foreign: bool,
    is_unavailable: bool,
    /// Whether row security may hide rows from the login.
    hides_rows: bool,
    has_parts: bool,
    blocks: i64,
}

pub(super) fn plan(target: &Target<'_>) -> Result<Plan> {
    let mut layouts =
        target.session.all(LAYOUT, &[Parameter::Text(&target.name)], |row| Layout {
            has_blocks: row.flag(0),
            is_foreign: row.flag(1),
            is_unavailable: row.flag(2),
            hides_rows: row.flag(3),
            has_parts: row.flag(4),
            blocks: row.integer(5).unwrap_or_default(),
        })?;
    let layout = layouts.pop().unwrap_or_default();
    if layout.is_unavailable || layout.is_foreign && !target.table.foreign {
        return Ok(Plan::nothing());
    }
    let sampled = if layout.has_blocks { by_blocks(target, &layout)? } else { None };
    let mut plan = sampled.unwrap_or_else(|| Plan::from_the_start(target.table));
    if layout.hides_rows {
        plan.table_rows = None;
        if plan.extent == Extent::All {
            plan.extent = Extent::First;
        }
    }
    Ok(plan)
}

/// `None` if all of the table's rows are wanted. The rows are counted in a first sample, because the
/// server's estimate may be stale or missing.
fn by_blocks(target: &Target<'_>, layout: &Layout) -> Result<Option<Plan>> {
    // With a seed, every partition would give the blocks of the same numbers, and perhaps none.
    let seed = if layout.has_parts { "" } else { "repeatable (1)" };
    let blocks = |share: f64| format!("tablesample system ({}) {seed}", 100.0 * share);
    let wanted = f64::from(target.table.rows);
    let least = (BLOCKS / layout.blocks.max(1) as f64).min(1.0);
    let rows = target.count(&target.select("count(*)", &blocks(least)))? as f64 / least;
    let share = (MARGIN * wanted / rows).clamp(least, 1.0);
    if rows <= wanted {
        return Ok(None);
    }
    let clauses =
        format!("{} order by hashint8(row_number() over ()) limit {wanted}", blocks(share));
    Ok(Some(Plan::spread(vec![clauses], Some(rows as u64))))
}
