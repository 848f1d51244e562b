//! An HTTP server that answers from a closure, and remembers what it was asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::Stream;

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub(crate) method: String,
    /// The path and the query, as sent.
    pub(crate) target: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: String,
    pub(crate) connection: usize,
    pub(crate) time: std::time::Instant,
}

impl Request {
    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// A decoded parameter of the query or the form.
    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        let pairs = format!("{}&{}", self.target.split_once('?').unwrap_or_default().1, self.body);
        url::form_urlencoded::parse(pairs.as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }
}

#[derive(Clone)]
pub(crate) enum Reply {
    Whole {
        status: u16,
        headers: String,
        body: Vec<u8>,
    },
    /// These bytes, and then the connection closes.
    Raw(&'static str),
    Hang,
}

pub(crate) fn reply(status: u16, body: impl ToString) -> Reply {
    Reply::Whole { status, headers: String::new(), body: body.to_string().into() }
}

impl Reply {
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push_str(&format!("{name}: {value}\r\n"));
        }
        self
    }
}

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) address: std::net::SocketAddr,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::with_tls(None, answer)
    }

    pub(crate) fn with_tls(
        tls: Option<Arc<rustls::ServerConfig>>,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let (log, connections) = (Arc::new(Mutex::new(Vec::new())), AtomicUsize::new(0));
        let (written, origin) =
            (log.clone(), if tls.is_some() { "https://localhost" } else { "http://127.0.0.1" });
        let address = super::listen(tls, move |stream| {
            let (mut stream, connection) =
                (BufReader::new(stream), connections.fetch_add(1, Ordering::Relaxed));
            while let Some(request) = read(&mut stream, connection) {
                written.lock().unwrap().push(request.clone());
                match answer(&request) {
                    Reply::Whole { status, headers, body } => {
                        let head = format!(
                            "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n",
                            body.len()
                        );
                        drop(stream.get_mut().write_all(&[head.into_bytes(), body].concat()));
                    }
                    Reply::Raw(bytes) => return drop(stream.get_mut().write_all(bytes.as_bytes())),
                    Reply::Hang => return super::hang(&mut stream),
                }
            }
        });
        Self { url: format!("{origin}:{}", address.port()), address, log }
    }

    /// What it was asked since the last call.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

fn read(stream: &mut BufReader<Box<dyn Stream>>, connection: usize) -> Option<Request> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|bytes| *bytes > 0)?;
    }
    let mut slots = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(head.as_bytes()).ok()?;
    let headers: BTreeMap<String, String> = parsed
        .headers
        .iter()
        .map(|one| (one.name.to_lowercase(), String::from_utf8_lossy(one.value).into()))
        .collect();
    let mut body = String::new();
    stream
        .take(headers.get("content-length").map_or(0, |length| length.parse().unwrap()))
        .read_to_string(&mut body)
        .ok()?;
    Some(Request {
        method: parsed.method?.into(),
        target: parsed.path?.into(),
        headers,
        body,
        connection,
        time: std::time::Instant::now(),
    })
}
