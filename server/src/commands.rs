//! A command line that is sent with `--server`, and the frames in which its output goes back.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_service::Service;

use crate::http::Outlet;

/// Parses and runs a command line as the terminal does, and gives its exit status.
pub type CommandRunner = fn(RemoteCommand) -> u8;

/// One caller's command.
pub struct RemoteCommand {
    /// What to run.
    pub request: CommandRequest,
    /// The service, as the caller may use it.
    pub service: Service,
    /// The caller's standard output.
    pub out: Box<dyn Write + Send>,
    /// The caller's standard error.
    pub errors: Box<dyn Write + Send>,
}

/// Runs a command, and sends its output and then its exit status.
pub(crate) fn run(
    runner: CommandRunner,
    request: CommandRequest,
    service: Service,
    outlet: &Outlet,
) {
    let unsent = Mutex::default();
    let frames = Arc::new(Frames { service: service.clone(), outlet: outlet.clone(), unsent });
    let writer = |channel| Box::new(FrameWriter { channel, frames: frames.clone() });
    let (out, errors) = (writer(Channel::Out), writer(Channel::Errors));
    let exit = runner(RemoteCommand { request, service, out, errors });
    // This fails only if nobody listens any more.
    drop(writer(Channel::Exit).write_all(&[exit]));
}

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

/// A command's output, in the order in which it was written.
struct Frames {
    service: Service,
    outlet: Outlet,
    /// What was written while the command held a snapshot. A slow caller would otherwise keep that
    /// open, and with it one of the store's few connections.
    unsent: Mutex<Vec<Vec<u8>>>,
}

impl Frames {
    fn add(&self, frame: Vec<u8>) -> io::Result<()> {
        let mut unsent = self.unsent.lock().unwrap_or_else(PoisonError::into_inner);
        unsent.push(frame);
        if self.service.is_reading() {
            return Ok(());
        }
        unsent.drain(..).try_for_each(|frame| self.outlet.send(frame))
    }
}

struct FrameWriter {
    channel: Channel,
    frames: Arc<Frames>,
}

impl Write for FrameWriter {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let length = u16::try_from(data.len()).unwrap_or(u16::MAX);
        let frame = [&[self.channel as u8][..], &length.to_be_bytes(), &data[..length.into()]];
        self.frames.add(frame.concat())?;
        Ok(length.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
