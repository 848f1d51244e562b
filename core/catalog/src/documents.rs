//! Documents that the catalog keeps under resource names, and has no rules for: scans, feeds, jobs,
//! operations and the console's sessions. Whoever keeps them decides who may see them.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tributary_model::{ChangeKind, Types};

use crate::change::{Detail, Event, Resource, now};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::writer::Priority;
use crate::{Catalog, Reader};

/// The collection of the console's sessions. No copy of a store has it, so that restoring a backup
/// can't bring back a session that was ended.
pub const SESSIONS: &str = "sessions";

/// Something to keep, as JSON.
pub trait Document: Serialize + DeserializeOwned + Clone + Send + 'static {
    /// What the change log calls it, if it is logged.
    const LOGGED: Option<Resource> = None;

    /// When it goes by itself, if it does.
    fn expires(&self) -> Option<Timestamp>;
}

fn read<T: Document>(json: String) -> Result<T> {
    serde_json::from_str(&json)
        .map_err(|error| Error::Store(format!("the store is damaged: {error}")))
}

impl Reader {
    /// The document of this name, unless it has expired.
    pub fn document<T: Document>(&self, name: &str) -> Result<Option<T>> {
        self.store.document(name)?.map(read).transpose()
    }

    /// The documents of a collection, such as `dataScans`, whose names start with `prefix`.
    pub fn documents<T: Document>(&self, collection: &str, prefix: &str) -> Result<Vec<T>> {
        self.store.documents(collection, prefix)?.into_iter().map(read).collect()
    }
}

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
            let Some(mut document) = store.document(&name)?.map(read).transpose()? else {
                return Ok(());
            };
            edit(&mut document);
            write(store, &name, &document)
        };
        self.write(Priority::Bulk, job)?.wait()
    }

    /// Replaces a document with what `edit` makes of it, and gives that. `None` deletes it, with
    /// the documents beneath it.
    pub fn keep<T: Document>(
        &self,
        user: &str,
        name: &str,
        edit: impl FnOnce(Option<T>) -> Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let (author, name) = (self.author(user)?, name.to_owned());
        self.transact(false, move |store, _| {
            let old = store.document(&name)?.map(read).transpose()?;
            let existed = old.is_some();
            let new = edit(old)?;
            // What has expired, and is not yet swept, leaves nothing to a namesake.
            if !existed || new.is_none() {
                store.delete_document(&name)?;
            }
            new.iter().try_for_each(|new| write(store, &name, new))?;
            let change = match (existed, &new) {
                (_, None) => ChangeKind::Delete,
                (false, _) => ChangeKind::Create,
                (true, _) => ChangeKind::Update,
            };
            if let Some(resource) = T::LOGGED {
                let detail = Detail::new(change, resource, name);
                store.append(
                    &author,
                    now(),
                    &[Event { group: None, entry: None, other_entry: None, detail }],
                )?;
            }
            Ok(new)
        })
    }
}
