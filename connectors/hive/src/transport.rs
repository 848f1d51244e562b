//! A connection's framing: none, Thrift's frames, or SASL's after a PLAIN login.

use std::io::{self, Read, Write};

use tributary_sdk::tcp::Connection;
use tributary_sdk::{Error, ErrorKind, Result};

const REPLY_BYTES: usize = 64 << 20;
const SASL_MESSAGE_BYTES: usize = 64 << 10;

// The statuses of Thrift's SASL negotiation.
const START: u8 = 1;
const BAD: u8 = 3;
const ERROR: u8 = 4;
const COMPLETE: u8 = 5;

const GRANT: &str =
    "for SASL PLAIN, put a user in the URL and set `secrets = { password = \"…\" }`";
const NO_KERBEROS: &str = "Kerberos is unsupported";

pub(crate) struct Login {
    pub(crate) user: String,
    pub(crate) password: String,
}

pub(crate) struct Channel {
    connection: Connection,
    framed: bool,
    left_in_frame: usize,
    left_in_reply: usize,
    /// The first byte that the server ever sent, which tells what it speaks.
    first_byte: Option<u8>,
    /// Why a read failed, which Thrift's own error would lose.
    failure: Option<Error>,
}

fn lost(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|_| {
        Error::new(ErrorKind::Unreachable, "the metastore closed the connection")
    })
}

impl Channel {
    pub(crate) fn open(framed: bool, login: Option<&Login>) -> Result<Self> {
        let mut connection = Connection::open()?;
        if let Some(login) = login {
            log_in(&mut connection, login)?;
        }
        let first_byte = login.map(|_| COMPLETE);
        Ok(Self {
            connection,
            framed: framed || login.is_some(),
            left_in_frame: 0,
            left_in_reply: 0,
            first_byte,
            failure: None,
        })
    }

    /// Sends messages in one write.
    pub(crate) fn send(&mut self, messages: &[Vec<u8>]) -> Result<()> {
        let mut bytes = Vec::new();
        for message in messages {
            bytes.extend(
                self.framed
                    .then_some((message.len() as u32).to_be_bytes())
                    .iter()
                    .flatten()
                    .chain(message),
            );
        }
        self.connection.write_all(&bytes).map_err(lost)
    }

    pub(crate) fn begin_reply(&mut self) {
        self.left_in_reply = REPLY_BYTES;
    }

    /// Says why a reply could not be read, given what the decoder made of it.
    pub(crate) fn explain(&mut self, problem: &str) -> Error {
        let unreachable = |why: String| Error::new(ErrorKind::Unreachable, why);
        match (self.failure.take(), self.first_byte) {
            (_, Some(BAD | ERROR)) => Error::new(
                ErrorKind::Auth,
                format!("the metastore wants a SASL login: {GRANT}; {NO_KERBEROS}"),
            ),
            (Some(failure), None) => unreachable(format!(
                "{failure}, before any reply. It may want TLS (`tls`), the other `options.transport`, or a login: {GRANT}; {NO_KERBEROS}"
            )),
            (Some(failure), _) => failure,
            (None, _) => unreachable(format!("the server's reply is not a metastore's: {problem}")),
        }
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let Some((first, rest)) = buffer.split_first_mut() else { return Ok(()) };
        self.connection.read_exact(std::slice::from_mut(first))?;
        self.first_byte.get_or_insert(*first);
        self.connection.read_exact(rest)
    }

    fn read_within_limits(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let too_large = || {
            Error::new(
                ErrorKind::Unreachable,
                format!("the server's reply is over the limit of {} MiB", REPLY_BYTES >> 20),
            )
        };
        while self.framed && self.left_in_frame == 0 {
            let mut length = [0; 4];
            self.fill(&mut length).map_err(lost)?;
            self.left_in_frame = u32::from_be_bytes(length) as usize;
            self.left_in_reply = self
                .left_in_reply
                .checked_sub(4)
                .filter(|left| self.left_in_frame <= *left)
                .ok_or_else(too_large)?;
        }
        let length = if self.framed { buffer.len().min(self.left_in_frame) } else { buffer.len() };
        self.left_in_reply = self.left_in_reply.checked_sub(length).ok_or_else(too_large)?;
        self.left_in_frame = self.left_in_frame.saturating_sub(length);
        self.fill(&mut buffer[..length]).map(|()| length).map_err(lost)
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_within_limits(buffer).map_err(|error| {
            self.failure = Some(error);
            io::ErrorKind::Other.into()
        })
    }
}

fn log_in(connection: &mut Connection, Login { user, password }: &Login) -> Result<()> {
    let message = |status: u8, payload: &str| {
        [&[status][..], &(payload.len() as u32).to_be_bytes(), payload.as_bytes()].concat()
    };
    let opening =
        [message(START, "PLAIN"), message(COMPLETE, &format!("\0{user}\0{password}"))].concat();
    let mut header = [0; 5];
    connection.write_all(&opening).and_then(|()| connection.read_exact(&mut header)).map_err(
        |error| {
            Error::new(
                ErrorKind::Unreachable,
                format!(
                    "{}, during the login. It may have no SASL, or want Kerberos; {NO_KERBEROS}",
                    lost(error)
                ),
            )
        },
    )?;
    let [status, length @ ..] = header;
    let length = u32::from_be_bytes(length) as usize;
    if !matches!(status, BAD | ERROR | COMPLETE) || length > SASL_MESSAGE_BYTES {
        return Err(Error::new(
            ErrorKind::Auth,
            "the metastore does not speak SASL PLAIN; take the password out of `secrets`",
        ));
    }
    let mut said = vec![0; length];
    connection.read_exact(&mut said).map_err(lost)?;
    match String::from_utf8_lossy(&said) {
        _ if status == COMPLETE => Ok(()),
        said if said.contains("mechanism") || said.contains("GSS") => Err(Error::new(
            ErrorKind::Unsupported,
            format!("the metastore wants Kerberos ({said}); {NO_KERBEROS}"),
        )),
        said => Err(Error::new(
            ErrorKind::Auth,
            format!("the metastore refused the login of {user}: {said}"),
        )),
    }
}
