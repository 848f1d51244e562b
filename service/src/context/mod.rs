//! What a language model should know of some entries, within a budget.

mod gather;
mod xml;

use serde::Serialize;
use serde_json::json;
use tributary_catalog::Reader;
use tributary_model::EntryName;

use crate::error::{Error, ErrorKind, Result};
use gather::Resource;

/// How the context is wanted.
pub struct ContextRequest<'a> {
    /// Columns that this names are the last to be cut.
    pub purpose: &'a str,
    /// `yaml`, `json` or `xml`.
    pub format: &'a str,
    /// In characters. The entries' names and types stay even where they are over it.
    pub budget: usize,
}

impl ContextRequest<'_> {
    /// The context of some entries, as far as the reader may see it.
    pub fn of(&self, reader: &Reader, names: &[EntryName]) -> Result<String> {
        let read = |name| Resource::read(reader, name, names);
        let mut resources = names.iter().map(read).collect::<Result<Vec<_>>>()?;
        loop {
            let context = self.write(&resources)?;
            let cuts = resources.iter().filter_map(Resource::next_cut);
            match cuts.min().filter(|_| context.chars().count() > self.budget) {
                Some(cut) => resources.iter_mut().for_each(|one| one.cut(cut, self.purpose)),
                None => return Ok(context),
            }
        }
    }

    fn write(&self, resources: &[Resource]) -> Result<String> {
        #[derive(Serialize)]
        struct Context<'a> {
            resources: &'a [Resource],
        }
        let context = Context { resources };
        let written = match &*self.format.to_lowercase() {
            "yaml" => serde_saphyr::to_string(&context).map_err(|error| error.to_string()),
            "json" => serde_json::to_string(&context).map_err(|error| error.to_string()),
            "xml" => Ok(xml::document("context", &json!(context))),
            _ => return Err(Error::invalid("`format` is yaml, json or xml")),
        };
        written.map_err(|why| Error::new(ErrorKind::Internal, why))
    }
}
