//! A command line that is run through the daemon, and the frames in which its output goes back.

use std::io::{self, Read, Write};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Catalog, Error, Found, Permission, RunReport};
use tributary_model::{GroupName, SourceName};
use tributary_scan::Report;

use crate::daemon::{Daemon, Task};
use crate::http::Outlet;
use crate::{ScanOrder, Setup, SyncOrder};

/// A command line, with the files that it names.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommandRequest {
    /// The words after `tributary`.
    pub arguments: Vec<String>,
    /// The files. A command reads no others.
    pub files: Vec<Attachment>,
}

/// A file that is sent with a command.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    /// The argument that names it, or its folder.
    pub argument: String,
    /// What errors call it.
    pub label: String,
    /// Its bytes, in Base64.
    #[serde(with = "in_base64")]
    #[schemars(with = "String")]
    pub content: Vec<u8>,
}

mod in_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

/// What a frame holds. A frame is this byte, its length as two bytes with the high one first, and its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// The exit status, which comes last.
    Exit = 0,
    /// Standard output.
    Out = 1,
    /// Standard error.
    Errors = 2,
}

impl Channel {
    /// Reads one frame.
    pub fn read(from: &mut impl Read) -> io::Result<(Self, Vec<u8>)> {
        let mut head = [0; 3];
        from.read_exact(&mut head)?;
        let channel = [Self::Exit, Self::Out, Self::Errors].get(usize::from(head[0])).copied();
        let channel = channel.ok_or_else(|| io::Error::other("it is not Tributary's"))?;
        let mut data = vec![0; u16::from_be_bytes([head[1], head[2]]).into()];
        from.read_exact(&mut data).map(|()| (channel, data))
    }
}

pub(crate) struct Framed(pub(crate) Channel, pub(crate) Outlet);

impl Write for Framed {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let length = u16::try_from(data.len()).unwrap_or(u16::MAX);
        self.1
            .send([&[self.0 as u8][..], &length.to_be_bytes(), &data[..length.into()]].concat())?;
        Ok(length.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One caller's command, and what it may have the daemon do.
pub struct Session {
    /// What to run.
    pub request: CommandRequest,
    /// The catalog, as the caller may use it.
    pub catalog: Catalog,
    /// The caller's name.
    pub user: String,
    pub(crate) daemon: Arc<Daemon>,
    pub(crate) setup: Arc<dyn Setup>,
    pub(crate) outlet: Outlet,
}

impl Session {
    /// The way to one of the caller's streams.
    pub fn writer(&self, channel: Channel) -> Box<dyn Write + Send> {
        Box::new(Framed(channel, self.outlet.clone()))
    }

    /// Syncs a source in its turn, after any sync of it that is under way.
    pub fn sync(&self, source: &SourceName, order: SyncOrder) -> Result<RunReport, Error> {
        self.require_turn(source, order.pushed.is_some())?;
        let order = SyncOrder { started_by: Some(self.user.clone()), ..order };
        self.daemon.sync_in_turn(&self.setup, source, &order)
    }

    /// Refuses, unless the caller may push to a source, or else sync it.
    pub fn require_turn(&self, source: &SourceName, pushes: bool) -> Result<(), Error> {
        self.setup.settings().require_turn(&self.catalog.rights()?, source, pushes).map(drop)
    }

    /// Works out insights in their turn, under the rights that a scan and its results take.
    pub fn scan(&self, target: &Found, publisher: Option<String>) -> Result<Report, Error> {
        let (rights, group) = (self.catalog.rights()?, target.group());
        let needed = [
            Permission("entries", "get"),
            Permission("datascans", "run"),
            Permission("datascans", "getData"),
        ];
        needed
            .into_iter()
            .chain(publisher.as_ref().map(|_| Permission("entries", "update")))
            .try_for_each(|permission| rights.require(permission, group))?;
        let task = self
            .daemon
            .task(&uuid::Uuid::new_v4().to_string())
            .map_err(|status| Error::Conflict(status.message))?;
        let scan = |task: &Task| {
            self.setup.scan(
                &task.catalog,
                target,
                ScanOrder::new(publisher, task.shared.cancel.clone()),
            )
        };
        task.in_turn(&group.to_string(), scan).map_err(Error::Conflict)
    }

    /// Has a group's published insights brought up to date, soon.
    pub fn outdate(&self, group: &GroupName) {
        self.daemon.tasks.outdate(group);
    }
}
