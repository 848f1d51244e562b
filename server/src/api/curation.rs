//! Moving dormant curation.

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_catalog::EntryOrColumn;
use tributary_model::ColumnPath;

use crate::http::names::entry_name;
use crate::http::{NoBody, Result, Routes};

pub(super) fn add(routes: &mut Routes) {
    routes.add(
        "MoveCuration",
        "POST L/curation:move",
        |call, _: NoBody, request: MoveCurationRequest| {
            let from = request.from.read("from.entry")?;
            Ok(call.service.move_curation(from, request.to.read("to.entry")?)?)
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
