//! Asking by name for the stored entries that no listing has named.

use tributary_sdk::http::Response;
use tributary_sdk::{Error, ErrorKind, Result};

use super::unlisted::Missing;
use super::{Load, Task, Walk, is_wanted, status};
use crate::api::{Collection, body, is_foreign_404};
use crate::entries::namespace_id;
use crate::json::Object;

/// What tells a loaded table or view from others. Format version 1 may have no UUID.
pub(super) fn identity(response: &Response) -> Option<String> {
    let loaded = body(response).ok()?;
    let metadata: Object<'_> = loaded.get("metadata")?;
    let uuid = metadata.get("table-uuid").or_else(|| metadata.get("view-uuid"));
    uuid.or_else(|| loaded.get("metadata-location")).filter(|text: &String| !text.is_empty())
}

/// Makes an error of a 404 that does not prove that an entry is gone.
pub(super) fn catalogs_answer(response: Response) -> Result<Response> {
    if is_foreign_404(&response) {
        let why = "it is not listed, and asking for it gave a status 404 that is not the catalog's own error, so it may still exist";
        return Err(Error::new(ErrorKind::Other, why));
    }
    Ok(response)
}

impl Walk<'_> {
    pub(super) fn find_tables(
        &mut self,
        namespace: &[String],
        Missing { names, collections }: Missing,
    ) {
        let Some(first) = collections.first() else { return };
        let namespace = namespace.into();
        let otherwise = collections.get(1).copied();
        for (name, namesake) in names {
            let Some(load) = Load::listed(&namespace, *first, name) else { continue };
            let load = Load { is_listed: false, otherwise, ..load };
            self.todo.push(match namesake {
                Some(namesake) => Task::Identify(namesake, load),
                None => Task::Load(load),
            });
        }
    }

    /// Says whether there is any to ask for.
    pub(super) fn find_unlisted_namespaces(&mut self) -> bool {
        let mut stored = self.unlisted.take_namespaces();
        stored.retain(|levels| !self.visited.contains(levels) && is_wanted(levels));
        self.todo.extend(stored.into_iter().map(Task::FindNamespace));
        !self.todo.is_empty()
    }

    pub(super) fn found_namespace(
        &mut self,
        levels: &[String],
        response: Result<Response>,
    ) -> Result<()> {
        let lacks_route = self.api.advertises("/namespaces/{namespace}") == Some(false);
        let response = if lacks_route { response } else { response.and_then(catalogs_answer) };
        let Err(error) = response.and_then(|response| body(&response).map(drop)) else {
            self.found_by_name += 1;
            return self.visit(levels);
        };
        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported) {
            // The server may only lack the route, or have a namespace only as part of longer names.
            let mut collections = vec![Collection::Tables];
            collections.extend(self.has_views.then_some(Collection::Views));
            let stored = self.unlisted.read_stored(levels);
            let names = stored.into_iter().map(|name| (name, None)).collect();
            self.find_tables(levels, Missing { names, collections });
        } else if let Some(id) = namespace_id(levels) {
            self.out.mark(&id, status(&error));
        }
        Ok(())
    }
}
