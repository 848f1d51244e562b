//! Choosing SQLite's rows.

use tributary_sdk::Result;
use tributary_sdk::sql::Parameter;

use super::{ALIAS, Plan, Target, key_ranges};

const KIND: &str = "select type, wr from pragma_table_list(?) where schema = 'main'";
/// SQLite has no seeded random numbers, so each row's number is scrambled modulo a prime.
const SHUFFLED: &str = "(row_number() over () * 1103515245 % 2147483647)
                        * (row_number() over () * 48271 % 2147483647) % 2147483647";

pub(super) fn plan(target: &Target<'_>) -> Result<Plan> {
    let name = target.names.last().map_or("", String::as_str);
    let mut kinds = target
        .session
        .all(KIND, &[Parameter::Text(name)], |row| (row.text(0).to_owned(), !row.flag(1)))?;
    let (kind, has_rowid) = kinds.pop().unwrap_or_default();
    match kind.as_str() {
        "virtual" if !target.table.foreign => Ok(Plan::nothing()),
        "virtual" | "view" => Ok(Plan::from_the_start(target.table)),
        _ => key_ranges::plan(
            target,
            || Ok(rowid(target).filter(|_| has_rowid)),
            |_| Ok(format!("order by {SHUFFLED} limit {}", target.table.rows)),
        ),
    }
}

/// The rowid has three names, each of which a column may have taken.
fn rowid(target: &Target<'_>) -> Option<String> {
    let columns = &target.table.columns;
    let is_free =
        |name: &&str| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(name));
    ["rowid", "_rowid_", "oid"].into_iter().find(is_free).map(|name| format!("{ALIAS}.{name}"))
}
