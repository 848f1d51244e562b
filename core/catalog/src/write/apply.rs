//! Making the catalog's groups, types and glossaries as a configuration declares them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::Serialize;
use tributary_model::{
    Definition, EntryName, Fingerprint, GlossaryKind, GlossaryName, TypeName, Types,
};
use xxhash_rust::xxh3::xxh3_128;

use super::definer::Definer;
use super::documents::Documents;
use crate::access::author::Author;
use crate::access::permission::ADMINISTER;
use crate::data::change::Detail;
use crate::data::definition::{Defined, Origin};
use crate::data::key::Key;
use crate::data::record::Head;
use crate::data::run::LinkCounts;
use crate::draft::Draft;
use crate::draft::glossary::GlossaryPart;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::store::Store;

/// All that a configuration declares. Each item comes after its file and line, such as
/// `catalog.toml:12`, for error messages.
#[derive(Debug, Clone, Default)]
pub struct Declarations {
    /// Groups and types.
    pub definitions: Vec<(String, Definition)>,
    /// Glossaries, categories and terms.
    pub glossaries: Vec<(String, DeclaredPart)>,
}

/// A glossary, a category or a term.
#[derive(Debug, Clone)]
pub struct DeclaredPart {
    /// Its own fields.
    pub part: GlossaryPart,
    /// Its links to other terms, with their types.
    pub links: Vec<(TypeName, GlossaryName)>,
}

/// What an apply did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Reconciled {
    /// Each change, in order.
    pub changes: Vec<Detail>,
    /// The full names of what was once declared, no longer is, and was kept.
    pub undeclared: Vec<String>,
    /// What became of links by address, under the sources' `aliases` and `describes`.
    pub links: LinkCounts,
}

impl Catalog {
    /// Makes all that is declared so, or none of it. With `prune`, also deletes what no longer is.
    ///
    /// In the same transaction, `declare_documents` gets the sequence number from before any of this,
    /// and gives the names of the documents that are no longer declared and were kept.
    pub fn apply(
        &self,
        user: &str,
        mut declarations: Declarations,
        prune: bool,
        dry_run: bool,
        declare_documents: impl FnOnce(&Documents<'_>, i64) -> Result<Vec<String>> + Send + 'static,
    ) -> Result<Reconciled> {
        let author = self.author(user)?;
        author.rights.require_anywhere(ADMINISTER)?;
        declarations.definitions.sort_by_key(|(_, definition)| Defined::rank(definition));
        self.transact(dry_run, move |store, types| {
            let start = store.last_sequence()?;
            let (types, mut undeclared) =
                define(store, types, &author, declarations.definitions, prune)?;
            undeclared.extend(declare_glossaries(
                store,
                &types,
                &author,
                declarations.glossaries,
                prune,
            )?);
            undeclared.extend(declare_documents(&Documents { store, author: &author }, start)?);
            let changes = store.details_after(start, u32::MAX)?;
            Ok(Reconciled { changes, undeclared, links: LinkCounts::default() })
        })
    }
}

/// Stores the declared groups and types. Returns the types as they then are, and the names of those
/// that are no longer declared and were kept.
fn define(
    store: &Store,
    types: &Types,
    author: &Author,
    declared: Vec<(String, Definition)>,
    prune: bool,
) -> Result<(Types, Vec<String>)> {
    let mut definer = Definer::new(store, types, author)?;
    let mut places = HashMap::new();
    for (place, definition) in &declared {
        if let Some(first) = places.insert(definition.resource(), place.clone()) {
            return Err(Error::invalid(format!(
                "{place}: {} is already declared at {first}",
                definition.label()
            )));
        }
    }
    for (place, definition) in declared {
        definer.put(definition, Origin::Declared).map_err(|error| error.within(place))?;
    }
    let left = definer
        .stored
        .iter()
        .filter(|(name, one)| one.origin == Origin::Declared && !places.contains_key(*name));
    let mut left: Vec<Definition> = left.map(|(_, one)| one.definition.clone()).collect();
    if prune {
        left.sort_by_key(|definition| Reverse(Defined::rank(definition)));
        left.drain(..).try_for_each(|definition| definer.delete(&definition))?;
    }
    Ok((definer.finish()?, left.iter().map(Definition::resource).collect()))
}

/// Stores the declared parts of glossaries. Returns the names of those that are no longer declared
/// and were kept.
fn declare_glossaries(
    store: &Store,
    types: &Types,
    author: &Author,
    declared: Vec<(String, DeclaredPart)>,
    prune: bool,
) -> Result<Vec<String>> {
    let mut draft = Draft::new(store, types, author.clone())?;
    let mut keys = HashSet::new();
    let mut written = Vec::new();
    for (place, one) in declared {
        let place = format!("{place}: {}", one.part.name.short());
        let fingerprint =
            Fingerprint { content: xxh3_128(format!("{one:?}").as_bytes()), volatile: 0 };
        let is_current =
            |head: &Head| head.is_live() && head.declared && head.fingerprint == fingerprint;
        let key = match draft.load_head_named(store, &one.part.name.entry())? {
            Some(key) if draft.head(key).is_some_and(is_current) => key,
            _ => draft
                .declare_part(store, one.part, &one.links, fingerprint)
                .map_err(|error| error.within(&place))?,
        };
        if !keys.insert(key) {
            return Err(Error::invalid(format!("{place} is declared twice")));
        }
        written.push((place, key, one.links));
    }
    draft.flush(store)?;
    // What is no longer declared. It is sorted so that terms go first, and glossaries last.
    let mut left: Vec<(Reverse<GlossaryKind>, EntryName, Key)> = Vec::new();
    for head in store.declared()?.into_iter().filter(|head| !keys.contains(&head.key)) {
        draft.load_head(store, head.key)?;
        let name = draft.name(head.key);
        left.extend(
            GlossaryName::of_entry(&name).map(|part| (Reverse(part.kind()), name, head.key)),
        );
    }
    left.sort();
    for (Reverse(kind), name, key) in left.extract_if(.., |_| prune) {
        // What people attached to it, and their links to it, wait for its return.
        draft.open_key(store, key)?;
        draft.release_children(store, key, kind).map_err(|error| error.within(name.dotted()))?;
        draft.remove(key);
        if kind != GlossaryKind::Term {
            draft.flush(store)?;
        }
    }
    for (place, key, links) in written {
        draft.check_ancestry(store, key).map_err(|error| error.within(&place))?;
        for (link_type, other) in links {
            let target =
                draft.load_head_named(store, &other.entry())?.and_then(|key| draft.head(key));
            if !target.is_some_and(Head::is_live) {
                return Err(Error::NotFound(format!(
                    "{place}: its {} link is to {}, and there is no such term",
                    link_type.id(),
                    other.short()
                )));
            }
        }
    }
    draft.commit(store)?;
    Ok(left.into_iter().map(|(_, name, _)| name.to_string()).collect())
}
