//! A process's one writer: it merges jobs into short transactions, people's first.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::mutex::lock_mutex;
use crate::store::Store;

/// No job joins a transaction older than this, so that nobody waits much longer for the next.
const TRANSACTION_TIME: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    Person,
    Bulk,
}

/// Tells a job's owner whether its transaction committed.
type Reply = Box<dyn FnOnce(Result<()>)>;
/// Takes the store within a transaction, or the error that kept one from beginning. If its work
/// succeeded, it gives the reply to call after the commit.
type Job = Box<dyn FnOnce(Result<&Store>) -> Option<Reply> + Send>;

type Queued = (Priority, Job);

/// A write that is on its way to the store.
#[must_use = "a write may fail"]
pub struct Pending<T> {
    outcome: Receiver<Result<T>>,
    /// Either the writer takes the work out to run it, or a caller who gives up takes it out to drop it.
    work: Arc<Mutex<Option<Work<T>>>>,
}

type Work<T> = Box<dyn FnOnce(&Store) -> Result<T> + Send>;

impl<T> Pending<T> {
    /// Waits until the write is durable, or has failed.
    pub fn wait(self) -> Result<T> {
        self.outcome.recv().unwrap_or_else(|_| Err(writer_stopped()))
    }

    /// As [`Self::wait`], but drops the write if it has not begun by the deadline.
    pub(crate) fn wait_to_begin(self, deadline: Instant) -> Result<T> {
        match self.outcome.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Disconnected) => Err(writer_stopped()),
            Err(RecvTimeoutError::Timeout) => {
                let has_begun = lock_mutex(&self.work).take().is_none();
                if has_begun { self.wait() } else { Err(Error::TimedOut) }
            }
        }
    }
}

fn writer_stopped() -> Error {
    Error::Store("the store's writer stopped".into())
}

/// A panic fails only its own write, which is rolled back as any other failure is.
fn run_caught<T>(work: Work<T>, store: &Store) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| work(store))).unwrap_or_else(|_| {
        let why = "the write crashed, and changed nothing; `tributary verify` looks for damage";
        Err(Error::Store(why.into()))
    })
}

pub(crate) struct Writer(Option<(Sender<Queued>, JoinHandle<()>)>);

impl Writer {
    pub(crate) fn start(store: Store) -> Self {
        let (sender, inbox) = mpsc::channel();
        let thread =
            std::thread::spawn(move || serve(&store, Queue { inbox, waiting: VecDeque::new() }));
        Self(Some((sender, thread)))
    }

    /// Queues work that commits whole or not at all.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (sender, receiver) = mpsc::channel();
        let work: Arc<Mutex<Option<Work<T>>>> = Arc::new(Mutex::new(Some(Box::new(work))));
        let pending = Pending { outcome: receiver, work: work.clone() };
        // A send fails only if nobody waits for the answer any more.
        let job: Job = Box::new(move |store| {
            let work = lock_mutex(&work).take()?;
            match store.and_then(|store| run_caught(work, store)) {
                Ok(value) => {
                    Some(Box::new(move |commit| drop(sender.send(commit.map(|()| value)))))
                }
                Err(error) => {
                    drop(sender.send(Err(error)));
                    None
                }
            }
        });
        if let Some((queue, _)) = &self.0 {
            drop(queue.send((priority, job)));
        }
        pending
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((queue, thread)) = self.0.take() {
            drop(queue);
            drop(thread.join());
        }
    }
}

struct Queue {
    inbox: Receiver<Queued>,
    waiting: VecDeque<Queued>,
}

impl Queue {
    fn poll(&mut self) -> Option<Queued> {
        self.waiting.extend(self.inbox.try_iter());
        let first_person =
            self.waiting.iter().position(|(priority, _)| *priority == Priority::Person);
        self.waiting.remove(first_person.unwrap_or(0))
    }

    fn wait(&mut self) -> Option<Queued> {
        self.poll().or_else(|| self.inbox.recv().ok())
    }
}

fn serve(store: &Store, mut queue: Queue) {
    while let Some((priority, first)) = queue.wait() {
        if let Err(error) = store.begin_write() {
            first(Err(error));
            continue;
        }
        let began = Instant::now();
        let Some(reply) = first(Ok(store)) else {
            store.roll_back();
            continue;
        };
        let mut replies = vec![reply];
        let mut add_jobs_and_commit = || {
            // A person waits for the commit, so no bulk work is put in front of it.
            let mut urgent = priority == Priority::Person;
            while !urgent && began.elapsed() < TRANSACTION_TIME {
                let Some((priority, job)) = queue.poll() else { break };
                urgent = priority == Priority::Person;
                replies.extend(store.nested(job)?);
            }
            store.commit()
        };
        let outcome = add_jobs_and_commit().inspect_err(|_| store.roll_back());
        replies.into_iter().for_each(|reply| reply(outcome.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::location::Location;

    #[test]
    fn a_panic_fails_and_undoes_only_its_own_write() {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::start(
            Store::prepare(&Location::file(folder.path().join("catalog.db"))).unwrap(),
        );
        let put = |name: &'static str| move |store: &Store| store.put_document(name, None, "{}");
        let before = writer.submit(Priority::Bulk, put("notes/before"));
        let crash = writer.submit(Priority::Bulk, move |store| -> Result<()> {
            put("notes/crashed")(store)?;
            panic!("induced");
        });
        let after = writer.submit(Priority::Bulk, put("notes/after"));
        assert!(before.wait().is_ok() && after.wait().is_ok());
        assert!(crash.wait().unwrap_err().to_string().contains("crashed"));
        let stored = writer.submit(Priority::Person, |store| store.named_documents("notes"));
        let names: Vec<_> = stored.wait().unwrap().into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["notes/after", "notes/before"]);
    }
}
