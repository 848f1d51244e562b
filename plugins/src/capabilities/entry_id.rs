//! Reading an entry's id as a connector gives it.

use tributary_model::EntryId;

use crate::failure::stop;

/// An id that leaves the source's group, or is no id, ends the run.
pub(super) fn entry_id(id: String) -> wasmtime::Result<EntryId> {
    EntryId::typed_path(id).map_err(|why| stop(format!("the connector was stopped: {why}")))
}
