//! Renaming a source, or moving its group to another project or location.

use tributary_model::{ChangeKind, GroupName, SourceName, TypeKind, Types};

use super::addressing;
use super::documents::Documents;
use crate::access::author::Author;
use crate::access::permission::ADMINISTER;
use crate::data::change::{Detail, Event, Resource};
use crate::data::clock::now;
use crate::data::record::Group;
use crate::draft::{Draft, EarlierView};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::store::Store;
use crate::store::groups::source_group;

/// Gives a group another name. Entries' names are rendered on read, so only the group's row
/// changes.
pub(crate) fn rename_group(
    store: &Store,
    types: &Types,
    author: &Author,
    group: &Group,
    name: &GroupName,
) -> Result<()> {
    if group.name == *name {
        return Ok(());
    }
    store.name_group(group.key, name)?;
    let detail = Detail {
        previous_name: Some(group.name.to_string()),
        ..Detail::new(ChangeKind::Update, Resource::EntryGroup, name.to_string())
    };
    store.append(
        author,
        now(),
        &[Event { group: Some(group.key), entry: None, other_entry: None, detail }],
    )?;
    if group.name.home() == name.home() {
        return Ok(());
    }
    // In another project or location, other custom types may be used.
    let mut users = Vec::new();
    for kind in [TypeKind::Aspect, TypeKind::Link] {
        users.extend(store.users_of(
            kind,
            &types.names(kind).filter(|name| !name.is_shared()).collect::<Vec<_>>(),
        )?);
    }
    Draft::catch_up(
        store,
        types,
        author,
        EarlierView { types, group: Some((group.key, &group.name)) },
        &users,
    )
}

impl Catalog {
    /// Gives a source's entries, curation and history to a new name. In the same transaction,
    /// `follow` updates the documents that name the source.
    pub fn rename_source(
        &self,
        user: &str,
        old: &SourceName,
        new: &SourceName,
        follow: impl FnOnce(&Documents<'_>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.rights()?.require_anywhere(ADMINISTER)?;
        if old == new {
            return Err(Error::Conflict(format!("the source is already named `{new}`")));
        }
        let _locks = (self.locks()?.source(old)?, self.locks()?.source(new)?);
        let author = self.author(user)?;
        let old = old.clone();
        let new = new.clone();
        let rename = move |store: &Store, types: &Types| {
            let group = source_group(store, &old)?;
            if let Some(taken) = store.group_of(&new)?
                && !store.delete_group_if_empty(taken.key)?
            {
                return Err(Error::Conflict(format!(
                    "the catalog already has a source `{new}`; if that is a fresh copy of `{old}`, \
                     run `tributary purge {new} --all` first"
                )));
            }
            rename_group(
                store,
                types,
                &author,
                &group,
                &GroupName::of_source(group.name.home().clone(), &new),
            )?;
            store.add_former_name(group.key, &old)?;
            addressing::follow_rename(store, types, &author, [&old, &new])?;
            follow(&Documents { store, author: &author })
        };
        self.transact(false, rename)
    }
}
