//! Asking by name for the stored entries that no listing has named.

use tributary_sdk::http::Response;
use tributary_sdk::{ErrorKind, Result};

use super::unlisted::Missing;
use super::{Load, Task, Walk, is_wanted, status};
use crate::api::{Collection, body};
use crate::entries::namespace_id;

impl Walk<'_> {
    pub(super) fn find_tables(
        &mut self,
        namespace: &[String],
        Missing { names, collections }: Missing,
    ) {
        let Some(first) = collections.first() else { return };
        let namespace = namespace.into();
        let otherwise = collections.get(1).copied();
        let loads = names.into_iter().filter_map(|name| Load::listed(&namespace, *first, name));
        self.todo
            .extend(loads.map(|load| Task::Load(Load { is_listed: false, otherwise, ..load })));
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
        let Err(error) = response.and_then(|response| body(&response).map(drop)) else {
            self.found_by_name += 1;
            return self.visit(levels);
        };
        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unsupported) {
            // The server may only lack the route, or have a namespace only as part of longer names.
            let mut collections = vec![Collection::Tables];
            collections.extend(self.has_views.then_some(Collection::Views));
            let names = self.unlisted.read_stored(levels);
            self.find_tables(levels, Missing { names, collections });
        } else if let Some(id) = namespace_id(levels) {
            self.out.mark(&id, status(&error));
        }
        Ok(())
    }
}
