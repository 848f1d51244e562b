//! One listing, page by page, with the checks that keep a broken one from passing for complete.

use std::collections::HashSet;

use tributary_sdk::http::Response;
use tributary_sdk::{Error, ErrorKind, Result};

use crate::api::{Collection, body};
use crate::json::Object;

/// A server that gives this many pages in a row with nothing new is going round in circles.
const IDLE_PAGES: u32 = 1000;
const NAMES: usize = 1_000_000;
/// The specification's spelling, and that of S3 Tables.
const TOKENS: [&str; 2] = ["next-page-token", "nextPageToken"];

pub(crate) struct Listing {
    pub(crate) namespace: Vec<String>,
    pub(crate) collection: Collection,
    /// For the next page.
    pub(crate) token: String,
    tokens: HashSet<String>,
    names: HashSet<Vec<String>>,
    idle_pages: u32,
}

pub(crate) struct Page {
    /// A namespace's levels, or a table's one name. None was on an earlier page.
    pub(crate) names: Vec<Vec<String>>,
    pub(crate) is_last: bool,
}

fn broken(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Other, why)
}

/// The failure of the listing at the top, without which there is nothing to read.
pub(crate) fn cannot_list(error: &Error) -> Error {
    Error::new(error.kind(), format!("can't list the catalog's namespaces: {error}"))
}

impl Listing {
    pub(crate) fn new(namespace: &[String], collection: Collection) -> Self {
        Self {
            namespace: namespace.into(),
            collection,
            token: String::new(),
            tokens: HashSet::new(),
            names: HashSet::new(),
            idle_pages: 0,
        }
    }

    pub(crate) fn is_at_start(&self) -> bool {
        self.token.is_empty()
    }

    pub(crate) fn take(&mut self, response: &Response) -> Result<Page> {
        let page = body(response)?;
        let mut names = self.names_on(&page).ok_or_else(|| broken("the reply is no listing"))?;
        // Google's catalog names here the regions that it could not ask.
        if !page.or_default::<Vec<String>>("unreachable").is_empty() {
            return Err(broken("the server could reach only a part of the catalog"));
        }
        names.retain(|name| !name.is_empty() && self.names.insert(name.clone()));
        self.idle_pages = if names.is_empty() { self.idle_pages + 1 } else { 0 };
        self.token = TOKENS
            .iter()
            .find_map(|key| page.raw(key))
            .map_or(Some(String::new()), |token| token.read())
            .ok_or_else(|| broken("the page token is no string"))?;
        if !self.tokens.insert(self.token.clone()) || self.idle_pages > IDLE_PAGES {
            return Err(broken("the server's pages go round in a loop"));
        }
        if self.names.len() > NAMES {
            return Err(broken(format!("the listing is over the limit of {NAMES} names")));
        }
        Ok(Page { names, is_last: self.token.is_empty() })
    }

    fn names_on(&self, page: &Object<'_>) -> Option<Vec<Vec<String>>> {
        let key =
            if self.collection == Collection::Namespaces { "namespaces" } else { "identifiers" };
        match page.raw(key) {
            Some(list) if self.collection == Collection::Namespaces => list.read(),
            Some(list) => list
                .read::<Vec<Object<'_>>>()?
                .iter()
                .map(|table| Some(vec![table.get("name")?]))
                .collect(),
            // Servers built on protobuf leave an empty list out. Any other object is not a page.
            None => {
                let is_known =
                    |other: &str| [key, "unreachable"].contains(&other) || TOKENS.contains(&other);
                page.keys().all(is_known).then(Vec::new)
            }
        }
    }
}
