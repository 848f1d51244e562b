//! Reading stored documents.

use super::reader::Reader;
use crate::data::document::{Document, parse_document};
use crate::error::Result;

impl Reader {
    /// The document of this name, unless it has expired.
    pub fn document<T: Document>(&self, name: &str) -> Result<Option<T>> {
        self.store.document(name)?.map(parse_document).transpose()
    }

    /// The documents of a collection, such as `dataScans`, whose names start with `prefix`.
    pub fn documents<T: Document>(&self, collection: &str, prefix: &str) -> Result<Vec<T>> {
        self.store.documents(collection, prefix)?.into_iter().map(parse_document).collect()
    }
}
