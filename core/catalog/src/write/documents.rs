//! Writing stored documents, alone or within another write's transaction.

use tributary_model::{ChangeKind, Types};

use crate::access::author::Author;
use crate::data::change::{Detail, Event};
use crate::data::clock::now;
use crate::data::document::{Document, parse_document};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::writer::Priority;
use crate::store::Store;

/// The collection in which the upgrade to store format 3 leaves the documents that are to be converted.
const UNCONVERTED: &str = "unconverted";

fn write(store: &Store, name: &str, document: &impl Document) -> Result<()> {
    let json = serde_json::to_string(document).map_err(|error| Error::Store(error.to_string()))?;
    store.put_document(name, document.expires(), &json)
}

impl Catalog {
    /// Notes progress in a document, if there is one. That is no change for the log.
    pub fn amend<T: Document>(
        &self,
        name: &str,
        edit: impl FnOnce(&mut T) + Send + 'static,
    ) -> Result<()> {
        let name = name.to_owned();
        let job = move |store: &Store, _: &Types| {
            let Some(mut document) = store.document(&name)?.map(parse_document).transpose()? else {
                return Ok(());
            };
            edit(&mut document);
            write(store, &name, &document)
        };
        self.write(Priority::Bulk, job)?.wait()
    }

    /// Reads and writes documents in one transaction.
    pub fn edit_documents<T: Send + 'static>(
        &self,
        user: &str,
        edit: impl FnOnce(&Documents<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let author = self.author(user)?;
        self.transact(false, move |store, _| edit(&Documents { store, author: &author }))
    }
}

/// The documents, within a transaction that may write.
pub struct Documents<'a> {
    pub(crate) store: &'a Store,
    pub(crate) author: &'a Author,
}

impl Documents<'_> {
    /// The document of this name, unless it has expired.
    pub fn get<T: Document>(&self, name: &str) -> Result<Option<T>> {
        self.store.document(name)?.map(parse_document).transpose()
    }

    /// The documents of a collection whose names start with `prefix`.
    pub fn list<T: Document>(&self, collection: &str, prefix: &str) -> Result<Vec<T>> {
        self.store.documents(collection, prefix)?.into_iter().map(parse_document).collect()
    }

    /// The documents that are still as formats 1 and 2 stored them, each after its name. Saving one
    /// takes it off this list. One that is not JSON is given as null.
    pub fn unconverted(&self) -> Result<Vec<(String, serde_json::Value)>> {
        let all = self.store.named_documents(UNCONVERTED)?;
        let parsed = |(name, json)| (name, parse_document(json).unwrap_or_default());
        Ok(all.into_iter().map(parsed).collect())
    }

    /// The change log's last sequence number.
    pub fn last_sequence(&self) -> Result<i64> {
        self.store.last_sequence()
    }

    /// Stores a new document, and refuses a name that is taken.
    pub fn create<T: Document>(&self, name: &str, document: &T) -> Result<()> {
        if self.store.document(name)?.is_some() {
            return Err(Error::AlreadyExists(format!("{name} already exists")));
        }
        // An expired namesake that is not yet erased must leave it no policy and no documents beneath.
        self.store.delete_document(name)?;
        write(self.store, name, document)?;
        self.log::<T>(ChangeKind::Create, name)
    }

    /// Replaces a document.
    pub fn update<T: Document>(&self, name: &str, document: &T) -> Result<()> {
        write(self.store, name, document)?;
        self.log::<T>(ChangeKind::Update, name)
    }

    /// Stores a document without a word in the change log, as when only its progress is new.
    pub fn save_quietly(&self, name: &str, document: &impl Document) -> Result<()> {
        write(self.store, name, document)
    }

    /// Deletes a document, with those whose names lie beneath its own.
    pub fn delete<T: Document>(&self, name: &str) -> Result<()> {
        self.store.delete_document(name)?;
        self.log::<T>(ChangeKind::Delete, name)
    }

    fn log<T: Document>(&self, change: ChangeKind, name: &str) -> Result<()> {
        let Some(resource) = T::LOGGED else { return Ok(()) };
        let detail = Detail::new(change, resource, name.into());
        let event = Event { group: None, entry: None, other_entry: None, detail };
        self.store.append(self.author, now(), &[event])
    }
}
