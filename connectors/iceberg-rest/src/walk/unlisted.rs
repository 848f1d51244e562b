//! Finding the stored entries that no listing has named.
//!
//! Some servers cut a listing short and give no sign of it. So each of these entries is asked for by
//! name, and only the catalog's answer lets it be removed.

use std::collections::{BTreeSet, HashMap};

use tributary_sdk::state;

use crate::api::Collection;
use crate::entries::namespace_id;

#[derive(Default)]
pub(super) struct Unlisted {
    /// The namespaces whose tables and views are being listed.
    open: HashMap<Vec<String>, OpenNamespace>,
    /// Stored namespaces. A server may list one anywhere, so they wait for the end of the walk.
    namespaces: Vec<Vec<String>>,
}

struct OpenNamespace {
    /// Stored tables and views that no page has named so far.
    unseen: BTreeSet<String>,
    /// The listed tables and views, by their names in lower case.
    listed: HashMap<String, Listed>,
    complete: Vec<Collection>,
    listings_left: u8,
}

/// A table or a view that a listing has named.
#[derive(Clone)]
pub(super) struct Listed {
    pub(super) collection: Collection,
    pub(super) name: String,
}

/// Stored tables or views of one namespace.
pub(super) struct Missing {
    /// Each with its namesake, if it has one: a listed name that differs from it only in case.
    pub(super) names: Vec<(String, Option<Listed>)>,
    /// Where to ask for them. An id does not say whether it is a table's or a view's.
    pub(super) collections: Vec<Collection>,
}

impl Unlisted {
    /// Gives the names of a namespace's stored tables and views, and remembers the namespaces in it.
    pub(super) fn read_stored(&mut self, namespace: &[String]) -> Vec<String> {
        let mut tables = Vec::new();
        for child in state::children(namespace_id(namespace).as_ref()) {
            let levels = child.names();
            if namespace_id(&levels).as_ref() == Some(&child) {
                self.namespaces.push(levels);
            } else {
                tables.push(child.name());
            }
        }
        tables
    }

    fn open(&mut self, namespace: &[String]) -> OpenNamespace {
        self.open.remove(namespace).unwrap_or_else(|| OpenNamespace {
            unseen: self.read_stored(namespace).into_iter().collect(),
            listed: HashMap::new(),
            complete: Vec::new(),
            listings_left: 2,
        })
    }

    /// Takes the names on a page of tables or views.
    pub(super) fn note_listed(
        &mut self,
        namespace: &[String],
        collection: Collection,
        names: &[String],
    ) {
        let mut open = self.open(namespace);
        for name in names {
            open.unseen.remove(name);
            open.listed.insert(name.to_lowercase(), Listed { collection, name: name.clone() });
        }
        self.open.insert(namespace.into(), open);
    }

    /// Ends the listing of a namespace's tables, or of its views. Once both have ended, it gives
    /// what they left out.
    pub(super) fn end_listing(
        &mut self,
        namespace: &[String],
        collection: Collection,
        is_complete: bool,
    ) -> Option<Missing> {
        let mut open = self.open(namespace);
        open.complete.extend(is_complete.then_some(collection));
        open.listings_left -= 1;
        if open.listings_left > 0 {
            self.open.insert(namespace.into(), open);
            return None;
        }
        open.complete.sort();
        let with_namesake = |name: String| {
            let namesake = open.listed.get(&name.to_lowercase()).cloned();
            (name, namesake)
        };
        let names = open.unseen.into_iter().map(with_namesake).collect();
        Some(Missing { names, collections: open.complete })
    }

    /// Takes the stored namespaces that were remembered so far.
    pub(super) fn take_namespaces(&mut self) -> Vec<Vec<String>> {
        std::mem::take(&mut self.namespaces)
    }
}
