//! Trying the login on the first page of two listings.

use tributary_sdk::{Result, filter};

use crate::api::{Api, Collection};
use crate::entries::namespace_id;
use crate::listing::{Listing, Page, cannot_list};

pub(crate) fn check(api: &Api) -> Result<Vec<String>> {
    let first_page = |namespace: &[String], collection| {
        Listing::new(namespace, collection).take(&api.list(namespace, collection, "").send()?)
    };
    let count = |page: &Page| {
        format!("{}{}", if page.is_last { "" } else { "at least " }, page.names.len())
    };
    let namespaces =
        first_page(&[], Collection::Namespaces).map_err(|error| cannot_list(&error))?;
    let mut lines = vec![
        format!("Iceberg REST catalog {}", api.catalog),
        format!("namespaces at the top: {}", count(&namespaces)),
    ];
    if let Some(first) = namespaces
        .names
        .iter()
        .find(|levels| namespace_id(levels).is_some_and(|id| filter::wanted(&id, 1)))
    {
        let tables = first_page(first, Collection::Tables)
            .map_or_else(|error| error.to_string(), |page| count(&page));
        lines.push(format!("tables in {}: {tables}", first.join(".")));
    }
    Ok(lines)
}
