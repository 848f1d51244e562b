//! Leases: how the processes that share a PostgreSQL store share its work.
//!
//! A thread renews all of a process's leases. One that lapses may be taken by another process, and each
//! write that is made under it checks, in its own transaction, that none has.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tributary_model::{Cancel, Cause};

use crate::data::lease::Fence;
use crate::error::{Error, Result};
use crate::mutex::hold;
use crate::store::Store;
use crate::store::leases::Renewal;
use crate::store::location::{Location, Server};

/// At least so often, progress is published and requests to stop are read.
const BEAT: Duration = Duration::from_millis(500);

impl Fence {
    pub(crate) fn check(&self, store: &Store) -> Result<()> {
        match store.still_leases(self)? {
            true => Ok(()),
            false => Err(Error::Conflict(format!(
                "this process fell silent, and another took over `{}`",
                self.name
            ))),
        }
    }
}

type Note = Arc<dyn Fn() -> String + Send + Sync>;

struct Held {
    name: String,
    attendant: Option<(Cancel, Note)>,
}

pub(crate) struct Leases {
    server: Arc<Server>,
    store: Mutex<Store>,
    /// By token.
    held: Mutex<HashMap<i64, Held>>,
    /// The process's own, which says that it is not paused.
    own: Fence,
}

impl Leases {
    pub(crate) fn start(location: &Location, server: &Arc<Server>) -> Result<Arc<Self>> {
        let (store, own) = (Store::connect(location)?, Fence::new(&server.process));
        store.take_lease(&own, &server.process, server.term)?;
        let leases = Arc::new(Self {
            server: server.clone(),
            store: store.into(),
            held: Mutex::default(),
            own,
        });
        let (weak, beat) = (Arc::downgrade(&leases), BEAT.min(server.term / 4));
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(beat);
                let Some(leases) = Weak::upgrade(&weak) else { return };
                // While the store is away, each write says so.
                drop(leases.renew());
            }
        });
        Ok(leases)
    }

    pub(crate) fn take(&self, name: &str) -> Result<Option<Fence>> {
        let (fence, store) = (Fence::new(name), hold(&self.store));
        let is_own = hold(&self.held).values().any(|held| held.name == name);
        if is_own || !store.take_lease(&fence, &self.server.process, self.server.term)? {
            return Ok(None);
        }
        hold(&self.held).insert(fence.token, Held { name: name.into(), attendant: None });
        Ok(Some(fence))
    }

    /// If the store is away, the lease lapses by itself.
    pub(crate) fn release(&self, fence: &Fence) {
        let store = hold(&self.store);
        hold(&self.held).remove(&fence.token);
        drop(store.release_lease(fence));
    }

    pub(crate) fn is_held(&self, fence: &Fence) -> bool {
        hold(&self.held).contains_key(&fence.token)
    }

    pub(crate) fn attend(&self, name: &str, cancel: Cancel, note: Note) {
        if let Some(held) = hold(&self.held).values_mut().find(|held| held.name == name) {
            held.attendant = Some((cancel, note));
        }
    }

    pub(crate) fn ask_to_stop(&self, name: &str, user: &str) -> Result<()> {
        hold(&self.store).ask_holder_to_stop(name, user)
    }

    fn renew(&self) -> Result<()> {
        let (store, Server { process, term, .. }) = (hold(&self.store), &*self.server);
        store.take_lease(&self.own, process, *term)?;
        let note =
            |held: &Held| held.attendant.as_ref().map(|(_, note)| note()).unwrap_or_default();
        let notes: Vec<_> =
            hold(&self.held).iter().map(|(token, held)| (*token, note(held))).collect();
        let renewed = store.renew_leases(&notes, *term)?;
        hold(&self.held).retain(|token, held| {
            let renewal = renewed.iter().find(|renewal| renewal.token == *token);
            let cause = match renewal {
                Some(Renewal { stopped_by, .. }) => stopped_by.clone().map(Cause::Person),
                None => Some(Cause::Shutdown),
            };
            if let Some(((cancel, _), cause)) = held.attendant.as_ref().zip(cause) {
                cancel.ask(cause);
            }
            renewal.is_some()
        });
        store.evict_lapsed()
    }
}

impl Drop for Leases {
    fn drop(&mut self) {
        drop(hold(&self.store).release_lease(&self.own));
    }
}
