//! A process's one writer: it merges jobs into short transactions, people's first.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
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
/// Runs in a transaction, or learns why there is none. It gives a reply if it succeeded.
type Job = Box<dyn FnOnce(Result<&Store>) -> Option<Reply> + Send>;

type Queued = (Priority, Job);

/// A write that is on its way to the store.
#[must_use = "a write may fail"]
pub struct Pending<T>(Receiver<Result<T>>);

impl<T> Pending<T> {
    /// Waits until the write is durable, or has failed.
    pub fn wait(self) -> Result<T> {
        self.0.recv().unwrap_or_else(|_| Err(Error::Store("the store's writer stopped".into())))
    }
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
        // A send fails only if nobody waits for the answer any more.
        let job: Job = Box::new(move |store| match store.and_then(work) {
            Ok(value) => Some(Box::new(move |commit| drop(sender.send(commit.map(|()| value))))),
            Err(error) => {
                drop(sender.send(Err(error)));
                None
            }
        });
        if let Some((queue, _)) = &self.0 {
            drop(queue.send((priority, job)));
        }
        Pending(receiver)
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
        let mut fill = || {
            // A person waits for the commit, so no bulk work is put in front of it.
            let mut urgent = priority == Priority::Person;
            while !urgent && began.elapsed() < TRANSACTION_TIME {
                let Some((priority, job)) = queue.poll() else { break };
                urgent = priority == Priority::Person;
                replies.extend(store.nested(job)?);
            }
            store.commit()
        };
        let outcome = fill().inspect_err(|_| store.roll_back());
        replies.into_iter().for_each(|reply| reply(outcome.clone()));
    }
}
