//! Thrift calls: many at once, over one connection or several, and again on the next host.

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier, TMessageType,
    TOutputProtocol, TType,
};
use thrift::{ProtocolErrorKind, TConfiguration, new_protocol_error};
use tributary_sdk::tcp::Service;
use tributary_sdk::{Error, ErrorKind, Result, log, secrets};

use crate::transport::{Channel, Login};
use crate::value::Value;
use crate::{Options, Transport};

const STRING_BYTES: usize = 16 << 20;
const REPLY_VALUES: usize = 2_000_000;
/// Calls sent on a connection before their replies are read. They must fit in the socket's
/// buffer, or client and server would each wait for the other to read.
const PIPELINE: usize = 50;
/// A `TApplicationException`'s type.
const UNKNOWN_METHOD: i64 = 1;

pub(crate) struct Call {
    pub(crate) method: &'static str,
    pub(crate) arguments: Value,
}

/// The server's refusal of one call. The connection is still good.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    UnknownMethod(&'static str),
    /// One of the exceptions that the method declares, with its number in the `throws` clause.
    Declared(i16, String),
    Raised(String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::UnknownMethod(method) => write!(f, "the metastore has no method {method}"),
            Self::Declared(_, message) | Self::Raised(message) => f.write_str(message),
        }
    }
}

pub(crate) type Answer<T = Value> = std::result::Result<T, Fault>;

pub(crate) struct Client {
    pub(crate) service: Service,
    login: Option<Login>,
    framed: bool,
    channels: Vec<Channel>,
}

impl Client {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let service = Service::granted()?;
        let login =
            secrets::get("password").map(|password| Login { user: service.user.clone(), password });
        if login.is_some() && service.user.is_empty() {
            return Err(Error::new(
                ErrorKind::Auth,
                "a password needs a user: write thrift://USER@HOST:PORT",
            ));
        }
        Ok(Self {
            service,
            login,
            framed: options.transport == Transport::Framed,
            channels: Vec::new(),
        })
    }

    pub(crate) fn call(&mut self, call: Call) -> Result<Answer> {
        Ok(self.call_all(&[call], 1)?.remove(0))
    }

    /// Answers each call, in order, over at least `connections` connections. It fails only if no host answers.
    pub(crate) fn call_all(&mut self, calls: &[Call], connections: usize) -> Result<Vec<Answer>> {
        let (mut answers, mut other_hosts) =
            (Vec::with_capacity(calls.len()), self.service.hosts.len() - 1);
        while answers.len() < calls.len() {
            match self.round(&calls[answers.len()..], connections, &mut answers) {
                Err(error)
                    if error.kind() == ErrorKind::Unreachable
                        && other_hosts > 0
                        && !self.channels.is_empty() =>
                {
                    log::info(&format!("{error}; trying the next host"));
                    other_hosts -= 1;
                    self.channels.clear();
                }
                outcome => outcome?,
            }
        }
        Ok(answers)
    }

    fn round(
        &mut self,
        calls: &[Call],
        connections: usize,
        answers: &mut Vec<Answer>,
    ) -> Result<()> {
        while self.channels.len() < connections.min(calls.len()) {
            self.channels.push(Channel::open(self.framed, self.login.as_ref())?);
        }
        let share = calls.len().div_ceil(self.channels.len()).min(PIPELINE);
        for (channel, calls) in self.channels.iter_mut().zip(calls.chunks(share)) {
            let messages = calls.iter().zip(0..).map(encode).collect::<thrift::Result<Vec<_>>>();
            channel.send(
                &messages.map_err(|error| Error::new(ErrorKind::Other, error.to_string()))?,
            )?;
        }
        for (channel, calls) in self.channels.iter_mut().zip(calls.chunks(share)) {
            for call in calls {
                channel.begin_reply();
                answers.push(
                    decode(channel, call.method)
                        .map_err(|error| channel.explain(&problem(error)))?,
                );
            }
        }
        Ok(())
    }
}

fn encode((call, sequence): (&Call, i32)) -> thrift::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut output = TBinaryOutputProtocol::new(&mut bytes, true);
    output.write_message_begin(&TMessageIdentifier::new(
        call.method,
        TMessageType::Call,
        sequence,
    ))?;
    call.arguments.write(&mut output)?;
    Ok(bytes)
}

fn decode(channel: &mut Channel, method: &'static str) -> thrift::Result<Answer> {
    let limits = TConfiguration::builder()
        .max_string_size(Some(STRING_BYTES))
        .max_container_size(Some(REPLY_VALUES))
        .build()?;
    let mut input = TBinaryInputProtocol::with_config(channel, true, limits);
    let message = input.read_message_begin()?;
    let body = Value::read(&mut input, TType::Struct, 0, &mut { REPLY_VALUES })?;
    let said = |exception: &Value| {
        let message: String = exception.field(1).text().chars().take(500).collect();
        format!("{method} failed: {message}")
    };
    Ok(match (message.message_type, &body) {
        (TMessageType::Exception, _) if body.field(2).integer() == Some(UNKNOWN_METHOD) => {
            Err(Fault::UnknownMethod(method))
        }
        (TMessageType::Exception, _) => Err(Fault::Raised(said(&body))),
        (TMessageType::Reply, Value::Struct(fields)) if message.name == method => {
            match fields.first() {
                Some((0, _)) => Ok(body.into_field(0)),
                Some((number, exception)) => Err(Fault::Declared(*number, said(exception))),
                None => Err(Fault::Raised(format!("{method} gave no result"))),
            }
        }
        _ => {
            return Err(new_protocol_error(
                ProtocolErrorKind::InvalidData,
                "it answers another call",
            ));
        }
    })
}

/// Thrift's errors print only their kind.
fn problem(error: thrift::Error) -> String {
    match error {
        thrift::Error::Protocol(error) => error.message,
        other => other.to_string(),
    }
}
