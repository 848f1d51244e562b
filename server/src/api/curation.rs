//! Moving dormant curation.

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_catalog::{EntryOrColumn, MovedCuration};
use tributary_model::ColumnPath;

use super::names::entry_name;
use crate::http::{Call, NoBody, Result, Routes};

pub(super) fn add(routes: &mut Routes) {
    routes.add(
        "MoveCuration",
        "POST L/curation:move",
        |call, _: NoBody, request: MoveCurationRequest| {
            move_curation(call, request.from.read("from.entry")?, request.to.read("to.entry")?)
        },
    );
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MoveCurationRequest {
    /// An entry that was removed, or a column that is gone.
    from: CurationPlace,
    /// The live entry or column that took its place.
    to: CurationPlace,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct CurationPlace {
    /// The entry's full name.
    entry: String,
    /// A column's dotted path, or nothing for the entry itself.
    column: String,
}

impl CurationPlace {
    fn read(&self, field: &str) -> Result<EntryOrColumn> {
        let entry = entry_name(field, &self.entry)?;
        Ok(EntryOrColumn { entry, column: ColumnPath::from_dataplex(&self.column) })
    }
}

pub(crate) fn move_curation(
    call: &Call,
    from: EntryOrColumn,
    to: EntryOrColumn,
) -> Result<MovedCuration> {
    let group = to.entry.group.clone();
    let moved = call.catalog.move_curation(&call.user, from, to)?;
    call.daemon.tasks.outdate(&group);
    Ok(moved)
}
