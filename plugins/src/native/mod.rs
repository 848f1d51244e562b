//! A connector that is a shared library. It runs on a thread of its own and sends each host call
//! back to the run's, so the run ends at its time limit whatever the library does.

#[expect(unreachable_pub, reason = "the SDK builds the same file, and exports it")]
mod abi;
mod calls;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use tokio::sync::{mpsc, oneshot};

use crate::bindings::Description;
use crate::digest::Digest;
use crate::exports::{Exports, Returned, check_version};
use crate::failure::Failure;
use crate::guest::GuestState;
use crate::guest::purpose::Purpose;

const STACK_BYTES: usize = 8 << 20;
const RUN_IS_OVER: &str = "the run is over";

// The optional exports, as `native.h` names them.
const SAMPLE: &str = "sample.sample";
const QUERY_HISTORY: &str = "query-history.query-history";

/// The type of `tributary_connector_call`, through which every export is called.
type EntryPoint = unsafe extern "C" fn(abi::Host, *mut c_void, *const abi::Call) -> u32;

/// A library is never unloaded, as one of its threads may still be running.
#[derive(Clone, Copy)]
pub(crate) struct Library {
    entry_point: EntryPoint,
}

/// What the library's thread sends to the run's.
enum FromLibrary {
    Call { name: String, arguments: Vec<u8>, reply: oneshot::Sender<Vec<u8>> },
    Returned(abi::Reply),
}

impl Library {
    pub(crate) fn open(path: &Path, digest: Digest) -> Result<Self, Failure> {
        // The system's loader gives the library that it already has under a path, whatever is there now.
        static OPENED: Mutex<BTreeMap<PathBuf, Digest>> = Mutex::new(BTreeMap::new());
        let path = path.canonicalize().map_err(|error| Failure::new(error.to_string()))?;
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if opened.get(&path).is_some_and(|loaded| *loaded != digest) {
            return Err(Failure::new(
                "it has changed since it was loaded; restart Tributary, or give the new build a new name",
            ));
        }
        // SAFETY: this runs the library's own code, which the user has declared to be trusted.
        let library = unsafe { libloading::Library::new(&path) };
        let library = library.map_err(|error| {
            Failure::new(format!("it is not a shared library that this machine can load: {error}"))
        })?;
        let library = Box::leak(Box::new(library));
        opened.insert(path, digest);
        let missing = |_| {
            Failure::new(
                "it is a shared library, but no connector: it lacks the symbols that `tributary_sdk::export!` gives. \
                 An ADBC driver goes in a source's `driver`",
            )
        };
        // SAFETY: in every version of the ABI, this symbol has this type.
        let version = unsafe {
            library
                .get::<unsafe extern "C" fn() -> u32>(b"tributary_connector_abi")
                .map_err(missing)?()
        };
        if version != abi::VERSION {
            return Err(Failure::new(format!(
                "it has version {version} of the native ABI, and this Tributary has {}; build it with this version's SDK",
                abi::VERSION
            )));
        }
        // SAFETY: in this version it has this type, and the library is never unloaded.
        let entry_point = unsafe { library.get::<EntryPoint>(b"tributary_connector_call") };
        Ok(Self { entry_point: *entry_point.map_err(missing)? })
    }

    pub(crate) async fn exports(self, mut state: GuestState) -> Result<Exports, Failure> {
        let (wit_version, optional_exports): (String, Vec<String>) =
            self.call(&mut state, "manifest", &()).await?;
        let has = |export| optional_exports.iter().any(|name| name == export);
        Ok(Exports {
            wit_version: check_version(&wit_version)?,
            has_sample: has(SAMPLE),
            has_query_history: has(QUERY_HISTORY),
        })
    }

    pub(crate) async fn describe(self, mut state: GuestState) -> Result<Description, Failure> {
        self.call(&mut state, "connector.describe", &()).await
    }

    /// Calls the export that the state's purpose asks for.
    pub(crate) async fn run(
        self,
        mut state: GuestState,
        options: &str,
    ) -> Result<(Returned, GuestState), Failure> {
        let export = match state.purpose {
            Purpose::Asking => {
                let lines = self.call(&mut state, "connector.check", &options).await?;
                return Ok((lines, state));
            }
            Purpose::Sync(_) => "connector.sync",
            Purpose::Sample(_) => SAMPLE,
            Purpose::History(_) => QUERY_HISTORY,
        };
        let done: Result<(), _> = self.call(&mut state, export, &options).await?;
        Ok((done.map(|()| Vec::new()), state))
    }

    /// Calls an export on a new thread, and answers its host calls here until it returns.
    async fn call<T: DeserializeOwned>(
        self,
        state: &mut GuestState,
        export: &'static str,
        arguments: &impl serde::Serialize,
    ) -> Result<T, Failure> {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let arguments = postcard::to_stdvec(arguments).map_err(Failure::crash)?;
        let work = move || {
            let context = (&raw const sender).cast_mut().cast();
            // SAFETY: this is the call that `native.h` describes, and `sender` outlives it.
            let reply = abi::make(export, &arguments, |call| unsafe {
                (self.entry_point)(relay, context, call)
            });
            drop(sender.send(FromLibrary::Returned(reply)));
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(Failure::crash)?;
        loop {
            match messages.recv().await.ok_or_else(|| Failure::crash(RUN_IS_OVER))? {
                FromLibrary::Call { name, arguments, reply } => {
                    let result = calls::answer(state, &name, &arguments).await;
                    let encoded = result.map_err(|error| Failure::of_aborted_call(&error, None))?;
                    drop(reply.send(encoded));
                }
                FromLibrary::Returned(reply) => {
                    let encoded = reply.map_err(Failure::crash)?;
                    return postcard::from_bytes(&encoded).map_err(|error| {
                        Failure::new(format!(
                            "the connector's reply to `{export}` breaks the native ABI: {error}"
                        ))
                    });
                }
            }
        }
    }
}

/// The function that a library calls the host through. It passes each call to the run's thread, and
/// waits for the reply.
unsafe extern "C" fn relay(context: *mut c_void, call: *const abi::Call) -> u32 {
    // SAFETY: `context` is the sender that the library was given for the call that it is in.
    let sender = unsafe { &*context.cast::<mpsc::UnboundedSender<FromLibrary>>() };
    let function = |name: &str, arguments: &[u8]| {
        let (reply, replied) = oneshot::channel();
        drop(sender.send(FromLibrary::Call {
            name: name.into(),
            arguments: arguments.into(),
            reply,
        }));
        replied.blocking_recv().map_err(|_| RUN_IS_OVER.into())
    };
    // SAFETY: `call` is the library's, and `function` only passes messages.
    unsafe { abi::answer(call, function) }
}
