//! The work besides syncs that outlasts a request: scans, metadata jobs and upkeep.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use tributary_catalog::{Catalog, Lock};
use tributary_model::{Cancel, Cause, GroupName};

use super::Daemon;
use super::turns::Turns;
use crate::http::{Code, Result, Status};
use crate::lock;

/// Running or waiting.
const TASKS: usize = 100;

#[derive(Default)]
pub(crate) struct Tasks {
    active: Mutex<BTreeMap<String, Arc<Shared>>>,
    turns: Turns,
    /// The groups whose published insights may need redoing.
    pub(super) outdated: Mutex<BTreeSet<GroupName>>,
}

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) cancel: Cancel,
    pub(crate) percent: AtomicU8,
}

/// A place among the tasks, until it is dropped.
pub(crate) struct Task {
    pub(crate) daemon: Arc<Daemon>,
    pub(crate) name: String,
    pub(crate) shared: Arc<Shared>,
    /// Its writes fail once another daemon has taken the task for dead.
    pub(crate) catalog: Catalog,
    pub(crate) lease: Lock,
}

/// How a task stands, whichever daemon has it.
pub(crate) struct Standing {
    pub(crate) percent: u8,
    pub(crate) is_cancelling: bool,
}

fn lease_name(task: &str) -> String {
    format!("task {task}")
}

impl Tasks {
    pub(crate) fn count(&self) -> usize {
        lock(&self.active).len()
    }

    /// This daemon's whose names start so.
    fn under(&self, prefix: &str) -> Vec<(String, Arc<Shared>)> {
        let active = lock(&self.active);
        active
            .iter()
            .filter(|(name, _)| name.starts_with(prefix))
            .map(|(name, task)| (name.clone(), task.clone()))
            .collect()
    }

    pub(super) fn cancel_all(&self) {
        self.under("").iter().for_each(|(_, task)| task.cancel.ask(Cause::Shutdown));
    }

    /// Has a group's published insights brought up to date, soon.
    pub(crate) fn outdate(&self, group: &GroupName) {
        lock(&self.outdated).insert(group.clone());
    }
}

impl Daemon {
    /// The tasks of every daemon whose names start so.
    pub(crate) fn tasks_under(&self, prefix: &str) -> Result<BTreeMap<String, Standing>> {
        let leased = self.catalog.leased(&lease_name(prefix))?.into_iter().map(|lease| {
            let standing = Standing {
                percent: lease.note.parse().unwrap_or(0),
                is_cancelling: lease.is_stopping,
            };
            (lease.name[lease_name("").len()..].to_owned(), standing)
        });
        let own = self.tasks.under(prefix).into_iter();
        let own = own.map(|(name, task)| {
            (name, Standing { percent: task.percent(), is_cancelling: task.cancel.is_asked() })
        });
        Ok(leased.chain(own).collect())
    }

    pub(crate) fn standing(&self, task: &str) -> Option<Standing> {
        self.tasks_under(task).ok()?.remove(task)
    }

    /// Says whether any daemon has the task.
    pub(crate) fn cancel_task(&self, name: &str, user: &str) -> Result<bool> {
        if let Some(own) = lock(&self.tasks.active).get(name) {
            own.cancel.ask(Cause::Person(user.into()));
            return Ok(true);
        }
        let is_leased = self.tasks_under(name)?.contains_key(name);
        Ok(self.catalog.ask_to_stop(&lease_name(name), user).map(|()| is_leased)?)
    }

    /// Refuses a name that a task of any daemon has.
    pub(crate) fn task(self: &Arc<Self>, name: &str) -> Result<Task> {
        let taken = || Status::new(Code::AlreadyExists, format!("{name} already exists"));
        let lease = self.catalog.lease(&lease_name(name))?.ok_or_else(taken)?;
        let mut active = lock(&self.tasks.active);
        if self.stopping.is_asked() {
            return Err(Status::new(Code::Unavailable, "the daemon is stopping"));
        }
        if active.contains_key(name) {
            return Err(taken());
        }
        if active.len() >= TASKS {
            return Err(Status::new(
                Code::ResourceExhausted,
                format!("{TASKS} scans and jobs are running or waiting, which is the limit"),
            ));
        }
        let shared: Arc<Shared> = active.entry(name.into()).or_default().clone();
        let watched = shared.clone();
        self.catalog.attend(&lease_name(name), shared.cancel.clone(), move || {
            watched.percent().to_string()
        });
        Ok(Task {
            daemon: self.clone(),
            name: name.into(),
            shared,
            catalog: self.catalog.under(&lease),
            lease,
        })
    }
}

impl Task {
    /// Does `work` once there is room, and nothing else with this key runs; or at once, if it is cancelled.
    pub(crate) fn in_turn<T>(&self, key: &str, work: impl FnOnce(&Self) -> T) -> T {
        let limit = self.daemon.setup().settings().concurrency;
        let _turn = self.daemon.tasks.turns.take(key, limit, &self.shared.cancel);
        work(self)
    }

    /// The same, on a thread of its own.
    pub(crate) fn spawn(
        self,
        key: String,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'static,
    ) {
        std::thread::spawn(move || {
            if let Err(status) = self.in_turn(&key, work) {
                tracing::error!(task = self.name, error = status.message, "a task failed");
            }
        });
    }
}

impl Shared {
    fn percent(&self) -> u8 {
        self.percent.load(Ordering::Relaxed)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        lock(&self.daemon.tasks.active).remove(&self.name);
    }
}
