//! `--server`: asking a daemon, and having it run a command line.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use reqwest::blocking::{Client, RequestBuilder, Response};
use rustls::{ClientConfig, RootCertStore};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tributary_server::{Attachment, Channel, CommandRequest};
use url::{Host, Url};

use crate::exit::{Exit, Usage};
use crate::render::Out;

const PATIENCE: Duration = Duration::from_secs(90);

/// Sends this process's own command line, with the files that `attachments` reads.
pub(crate) fn run(
    server: &str,
    attachments: impl FnOnce() -> Result<Vec<Attachment>>,
    out: &mut Out,
) -> Result<Exit> {
    let remote = Remote::new(server)?;
    let arguments =
        std::env::args_os().skip(1).map(|word| word.into_string()).collect::<Result<_, _>>();
    let arguments =
        arguments.map_err(|_| Usage("with --server, every argument must be UTF-8".into()))?;
    let request = CommandRequest { arguments, files: attachments()? };
    let mut response = remote.post("v1/commands:run", &request)?;
    let origin = remote.origin();
    loop {
        match Channel::read(&mut response).map_err(|error| {
            anyhow!("the answer of {origin} broke off, and the command may have gone on: {error}")
        })? {
            (Channel::Out, data) => out.writer.write_all(&data)?,
            (Channel::Errors, data) => {
                out.writer.flush()?;
                drop(std::io::stderr().write_all(&data));
            }
            (Channel::Exit, data) => {
                return Ok([Exit::Done, Exit::BadUsage, Exit::InPart]
                    .into_iter()
                    .find(|exit| data == [*exit as u8])
                    .unwrap_or(Exit::Failed));
            }
        }
    }
}

/// A failure that may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unreachable(String);

/// A daemon.
pub(crate) struct Remote {
    /// It ends with a slash.
    base: Url,
    client: Client,
}

impl Remote {
    pub(crate) fn new(server: &str) -> Result<Self> {
        let base = Url::parse(&format!("{}/", server.trim().trim_end_matches('/'))).ok();
        let base = base.filter(|url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        });
        let base = base.ok_or_else(|| {
            Usage(
                "--server: expected a URL such as http://127.0.0.1:8080, with no login in it"
                    .into(),
            )
        })?;
        let mut trusted = RootCertStore::empty();
        if base.scheme() == "https" {
            trusted.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "ring is the one provider that is built")]
        let tls = ClientConfig::builder().with_root_certificates(trusted).with_no_client_auth();
        let client = Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .timeout(None);
        let is_here = match base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            other => other == Some(Host::Domain("localhost")),
        };
        Ok(Self { base, client: if is_here { client.no_proxy() } else { client }.build()? })
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    pub(crate) fn get<'a, T: DeserializeOwned>(
        &self,
        path: &str,
        query: impl IntoIterator<Item = (&'a str, String)>,
    ) -> Result<T> {
        let mut url = self.base.join(path)?;
        url.query_pairs_mut().extend_pairs(query);
        self.read(self.send(self.client.get(url).timeout(PATIENCE))?)
    }

    pub(crate) fn post(&self, path: &str, body: &impl Serialize) -> Result<Response> {
        let request = self.client.post(format!("{}{path}", self.base));
        let request = request
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream, */*");
        self.send(request.body(serde_json::to_vec(body)?))
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let body = response.bytes().map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&body).map_err(|error| {
            anyhow!(
                "the answer of {} can't be read ({error}); is it a Tributary daemon?",
                self.origin()
            )
        })
    }

    fn send(&self, mut request: RequestBuilder) -> Result<Response> {
        if let Ok(token) = std::env::var("TRIBUTARY_TOKEN") {
            request = request.bearer_auth(token.trim());
        }
        let response = request.send().map_err(|error| self.unreachable(error))?;
        let (status, origin) = (response.status(), self.origin());
        if status.is_success() {
            return Ok(response);
        }
        let body: Value = serde_json::from_reader(response).unwrap_or_default();
        let why = match body["error"]["message"].as_str() {
            Some(_) if status == 401 => {
                format!("{origin} wants a principal's token in TRIBUTARY_TOKEN")
            }
            Some(why) => format!("{origin} refused: {why}"),
            None => format!("{origin} answered {status}; is it a Tributary daemon?"),
        };
        if matches!(status.as_u16(), 429 | 502..=504) {
            bail!(Unreachable(why));
        }
        bail!(why)
    }

    fn unreachable(&self, error: reqwest::Error) -> Unreachable {
        let error = anyhow::Error::from(error);
        Unreachable(format!("can't reach the daemon at {}: {}", self.origin(), error.root_cause()))
    }
}
