//! The work besides syncs that outlasts a request: scans, metadata jobs and upkeep.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use tributary_catalog::{Catalog, Document, Lock};
use tributary_model::{Cancel, Cause};

use super::Daemon;
use super::turns::Turns;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;

/// The most that run or wait.
const TASKS: usize = 100;
/// A task's lease has its name after this.
const LEASE_PREFIX: &str = "task ";

#[derive(Default)]
pub(crate) struct Tasks {
    active: Mutex<BTreeMap<String, Arc<TaskControl>>>,
    turns: Arc<Turns>,
}

/// What a task shares with those who watch or cancel it.
#[derive(Default)]
pub(crate) struct TaskControl {
    pub(crate) cancel: Cancel,
    pub(crate) percent: AtomicU8,
}

/// A name that no other task of any daemon has, until it is dropped.
pub(crate) struct Task {
    pub(crate) daemon: Arc<Daemon>,
    pub(crate) name: String,
    pub(crate) control: Arc<TaskControl>,
    /// Its writes fail once another daemon has taken the task for dead.
    pub(crate) catalog: Catalog,
    pub(crate) lease: Lock,
}

/// How far a task has come, whichever daemon has it.
pub(crate) struct TaskProgress {
    pub(crate) percent: u8,
    pub(crate) is_cancelling: bool,
}

fn lease_name(task: &str) -> String {
    format!("{LEASE_PREFIX}{task}")
}

impl Tasks {
    pub(crate) fn count(&self) -> usize {
        lock(&self.active).len()
    }

    pub(super) fn cancel_all(&self) {
        lock(&self.active).values().for_each(|task| task.cancel.ask(Cause::Shutdown));
    }
}

impl TaskControl {
    fn progress(&self) -> TaskProgress {
        TaskProgress {
            percent: self.percent.load(Ordering::Relaxed),
            is_cancelling: self.cancel.is_asked(),
        }
    }
}

impl Daemon {
    /// Every daemon's tasks whose names start with the prefix.
    pub(crate) fn tasks_under(&self, prefix: &str) -> Result<BTreeMap<String, TaskProgress>> {
        let mut found = BTreeMap::new();
        for lease in self.catalog.live_leases(&lease_name(prefix))? {
            let percent = lease.note.parse().unwrap_or(0);
            let progress = TaskProgress { percent, is_cancelling: lease.is_stopping };
            found.insert(lease.name[LEASE_PREFIX.len()..].to_owned(), progress);
        }
        for (name, task) in lock(&self.tasks.active).iter() {
            if name.starts_with(prefix) {
                found.insert(name.clone(), task.progress());
            }
        }
        Ok(found)
    }

    pub(crate) fn task_progress(&self, name: &str) -> Option<TaskProgress> {
        self.tasks_under(name).ok()?.remove(name)
    }

    /// Asks a task to stop, and says whether any daemon has it.
    pub(crate) fn cancel_task(&self, name: &str, user: &str) -> Result<bool> {
        if let Some(own) = lock(&self.tasks.active).get(name) {
            own.cancel.ask(Cause::Person(user.into()));
            return Ok(true);
        }
        let is_leased = self.tasks_under(name)?.contains_key(name);
        self.catalog.ask_to_stop(&lease_name(name), user)?;
        Ok(is_leased)
    }

    /// Cancels a job, and refuses one that has ended.
    pub(crate) fn cancel_job(&self, name: &str, has_ended: bool, user: &str) -> Result<()> {
        if has_ended || !self.cancel_task(name, user)? {
            return Err(Error::conflict("the job has ended"));
        }
        Ok(())
    }

    /// Takes a name for a task, unless a task of any daemon has it.
    pub(crate) fn new_task(self: &Arc<Self>, name: &str) -> Result<Task> {
        let taken = || Error::new(ErrorKind::AlreadyExists, format!("{name} already exists"));
        let lease = self.catalog.lease(&lease_name(name))?.ok_or_else(taken)?;
        let mut active = lock(&self.tasks.active);
        if self.is_stopping() {
            return Err(Error::new(ErrorKind::Unavailable, "the daemon is stopping"));
        }
        if active.contains_key(name) {
            return Err(taken());
        }
        if active.len() >= TASKS {
            let why = format!("{TASKS} scans and jobs are running or waiting, which is the limit");
            return Err(Error::new(ErrorKind::Busy, why));
        }
        let control: Arc<TaskControl> = active.entry(name.into()).or_default().clone();
        let watched = control.clone();
        let note = move || watched.progress().percent.to_string();
        self.catalog.watch_lease(&lease_name(name), control.cancel.clone(), note);
        Ok(Task {
            daemon: self.clone(),
            name: name.into(),
            control,
            catalog: self.catalog.fenced_by(&lease),
            lease,
        })
    }

    /// Calls `end` for each job of a collection that a daemon died in the middle of.
    /// `name_if_open` gives the name of a job that has not ended.
    pub(crate) fn each_abandoned<T: Document>(
        self: &Arc<Self>,
        collection: &str,
        name_if_open: impl Fn(&T) -> Option<&str>,
        end: impl Fn(&Task, T) -> Result<()>,
    ) -> Result<()> {
        let all: Vec<T> = self.catalog.read()?.documents(collection, "")?;
        for name in all.iter().filter_map(&name_if_open) {
            // A job whose daemon lives has its name still.
            let Ok(task) = self.new_task(name) else { continue };
            // It may have ended just before its name was free.
            let latest: Option<T> = self.catalog.read()?.document(name)?;
            if let Some(job) = latest.filter(|job| name_if_open(job).is_some()) {
                end(&task, job)?;
            }
        }
        Ok(())
    }
}

impl Task {
    /// Waits for a free turn, and for any other work with this key to end. Then does `work`.
    /// A task that is cancelled stops waiting.
    pub(crate) fn in_turn<T>(&self, key: &str, work: impl FnOnce(&Self) -> T) -> T {
        let limit = self.daemon.current().settings.concurrency;
        let _turn = self.daemon.tasks.turns.take(key, limit, &self.control.cancel);
        work(self)
    }

    /// As [`Self::in_turn`], on a thread of its own.
    pub(crate) fn spawn(
        self,
        key: String,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'static,
    ) {
        std::thread::spawn(move || {
            if let Err(error) = self.in_turn(&key, work) {
                tracing::error!(task = self.name, error = error.to_string(), "a task failed");
            }
        });
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        lock(&self.daemon.tasks.active).remove(&self.name);
    }
}
