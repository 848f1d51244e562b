//! The files, sessions, cursors and connections that a connector holds, by their handles.

use wasmtime::Result;
use wasmtime::component::{Resource, ResourceTable};

use crate::failure::stop;
use crate::grant::limits::MAX_HANDLES;

/// What the host keeps for a resource of the WIT.
pub(crate) trait HostResource: Send + 'static {
    /// The resource, as the bindings name it.
    type Wit: 'static;
}

pub(crate) struct Handles {
    /// WASI keeps its resources here too, so that one limit covers all.
    pub(super) table: ResourceTable,
}

impl Handles {
    pub(super) fn new() -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { table }
    }

    pub(crate) fn insert<T: HostResource>(&mut self, value: T) -> Result<Resource<T::Wit>> {
        Ok(Resource::new_own(self.table.push(value)?.rep()))
    }

    pub(crate) fn get<T: HostResource>(&mut self, handle: &Resource<T::Wit>) -> Result<&mut T> {
        Ok(self.table.get_mut(&Resource::new_borrow(handle.rep()))?)
    }

    pub(crate) fn remove<T: HostResource>(&mut self, handle: Resource<T::Wit>) -> Result<T> {
        Ok(self.table.delete(Resource::new_own(handle.rep()))?)
    }
}

/// Ends the run if the connector already has as many of `what` open as it may.
pub(crate) fn check_room(open: usize, limit: usize, what: &str) -> Result<()> {
    if open >= limit {
        return Err(stop(format!("the connector was stopped at the limit of {limit} open {what}")));
    }
    Ok(())
}
