//! Making, changing and deleting one group or type at a time.

use tributary_model::{Definition, Types};

use super::definer::Definer;
use crate::access::author::Author;
use crate::access::permission::Verb;
use crate::data::definition::{DECLARED, DatedDefinition, Origin};
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::read::definitions::no_such_definition;
use crate::store::Store;

impl DatedDefinition {
    fn check(&self, etag: Option<&str>) -> Result<()> {
        let label = self.defined.definition.label();
        match &self.defined.origin {
            Origin::Person if etag.is_some_and(|etag| etag != self.etag()) => {
                Err(Error::stale(&label))
            }
            Origin::Person => Ok(()),
            Origin::Declared => Err(Error::Conflict(format!("{label}: {DECLARED}"))),
            _ => Err(Error::Conflict(format!(
                "{label} belongs to a connector, and only that defines it"
            ))),
        }
    }
}

fn put(
    store: &Store,
    types: &Types,
    author: &Author,
    definition: Definition,
) -> Result<DatedDefinition> {
    let resource = definition.resource();
    let mut definer = Definer::new(store, types, author)?;
    definer.put(definition, Origin::Person)?;
    definer.finish()?;
    store.definition(&resource)?.ok_or_else(|| no_such_definition(&resource))
}

impl Catalog {
    /// Makes a group or a type.
    pub fn create_definition(&self, user: &str, definition: Definition) -> Result<DatedDefinition> {
        let author = self.author(user)?;
        let rights = self.read()?.rights;
        rights.require_change(Verb::Create, &definition.resource())?;
        rights.require_use_of_needed_types(&definition, None)?;
        self.transact(false, move |store, types| {
            match store.definition(&definition.resource())? {
                Some(_) => {
                    Err(Error::AlreadyExists(format!("{} already exists", definition.label())))
                }
                None => put(store, types, &author, definition),
            }
        })
    }

    /// Replaces a group or a type with what `edit` makes of it, under the same name.
    pub fn update_definition(
        &self,
        user: &str,
        resource: &str,
        etag: Option<String>,
        edit: impl FnOnce(&Definition) -> Result<Definition> + Send + 'static,
    ) -> Result<DatedDefinition> {
        let author = self.author(user)?;
        let rights = self.read()?.rights;
        let resource = resource.to_owned();
        rights.require_change(Verb::Update, &resource)?;
        self.transact(false, move |store, types| {
            let old = store.definition(&resource)?.ok_or_else(|| no_such_definition(&resource))?;
            old.check(etag.as_deref())?;
            let new = edit(&old.defined.definition)?;
            if new.resource() != resource {
                return Err(Error::invalid("its name can't change"));
            }
            rights.require_use_of_needed_types(&new, Some(&old.defined.definition))?;
            put(store, types, &author, new)
        })
    }

    /// Deletes a type that nothing needs, or a group with all its entries and links.
    pub fn delete_definition(
        &self,
        user: &str,
        resource: &str,
        etag: Option<String>,
    ) -> Result<()> {
        let author = self.author(user)?;
        let rights = self.read()?.rights;
        let resource = resource.to_owned();
        rights.require_change(Verb::Delete, &resource)?;
        self.transact(false, move |store, types| {
            let old = store.definition(&resource)?.ok_or_else(|| no_such_definition(&resource))?;
            old.check(etag.as_deref())?;
            if let Definition::EntryGroup(group) = &old.defined.definition {
                Draft::new(store, types, author.clone())?.empty_group(store, &group.name)?;
            }
            let mut definer = Definer::new(store, types, &author)?;
            definer.delete(&old.defined.definition)?;
            definer.finish().map(drop)
        })
    }
}
