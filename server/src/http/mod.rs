//! HTTP: limits, and the way from a request to its route.

mod body;
mod fields;
mod gate;
mod listen;
mod openapi;
mod routes;
mod shape;
mod status;
mod tls;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use http_body_util::channel::{Channel, Sender};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{
    CACHE_CONTROL, CONTENT_TYPE, EXPECT, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE,
    X_CONTENT_TYPE_OPTIONS,
};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::Watcher;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tributary_catalog::Permission;

pub(crate) use gate::Gate;
pub(crate) use listen::{IDLE, Protocol, Socket, accept};
pub(crate) use routes::{Call, NoBody, Reply, Routes, Shaped, Streamed, Table};
pub(crate) use status::{Code, Result, Status};
pub(crate) use tls::tls_config;

use crate::Limits;
use crate::daemon::Daemon;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

type Response = hyper::Response<Either<Full<Bytes>, Channel<Bytes>>>;

pub(crate) struct Server {
    daemon: Arc<Daemon>,
    routes: Table,
    document: Bytes,
    requests: AtomicUsize,
}

/// Counts among the requests that are being handled, until it is dropped.
struct Place(Arc<Server>);

impl Drop for Place {
    fn drop(&mut self) {
        self.0.requests.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The way from a blocking thread into a reply that streams.
#[derive(Clone)]
pub(crate) struct Outlet {
    sender: Arc<tokio::sync::Mutex<Sender<Bytes>>>,
    runtime: Handle,
    patience: Duration,
}

impl Outlet {
    pub(crate) fn send(&self, bytes: Vec<u8>) -> std::io::Result<()> {
        let send = async {
            timeout(self.patience, self.sender.lock().await.send_data(bytes.into())).await
        };
        match self.runtime.block_on(send) {
            Ok(Ok(())) => Ok(()),
            _ => Err(std::io::ErrorKind::ConnectionAborted.into()),
        }
    }
}

impl Protocol for Server {
    const ALPN: &[u8] = b"http/1.1";

    async fn converse(self: Arc<Self>, socket: TokioIo<impl Socket>, watcher: Watcher) {
        let service = hyper::service::service_fn(move |request| self.clone().answer(request));
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE)
            .serve_connection(socket, service);
        // A client that leaves is no news.
        drop(watcher.watch(connection).await);
    }
}

impl Server {
    pub(crate) fn new(daemon: Arc<Daemon>, routes: Table) -> Arc<Self> {
        Arc::new(Self {
            daemon,
            document: openapi::document(&routes).to_string().into(),
            routes,
            requests: AtomicUsize::new(0),
        })
    }

    fn place(self: &Arc<Self>, limits: Limits) -> Result<Place> {
        let (others, place) = (self.requests.fetch_add(1, Ordering::Relaxed), Place(self.clone()));
        if others < limits.requests {
            return Ok(place);
        }
        Err(Status::new(
            Code::ResourceExhausted,
            format!(
                "{} requests are being handled, which is the limit (`serve.limits.requests`)",
                limits.requests
            ),
        ))
    }

    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> std::result::Result<Response, Infallible> {
        let (began, uri, mut seen) = (Instant::now(), request.uri().clone(), Seen::default());
        let (head, mut body) = request.into_parts();
        let waits_to_send = head.headers.contains_key(EXPECT);
        let mut response = self.handle(head, &mut body, &mut seen).await.unwrap_or_else(refusal);
        if !waits_to_send {
            body::discard(body);
        }
        let (method, code, took) =
            (seen.method.unwrap_or("none"), response.status().as_u16(), began.elapsed());
        self.daemon.metrics.count_request(method, code, took);
        tracing::debug!(
            method,
            path = uri.path(),
            code,
            user = seen.user,
            seconds = took.as_secs_f64(),
            "answered"
        );
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        Ok(response)
    }

    async fn handle(
        self: &Arc<Self>,
        head: Parts,
        body: &mut Incoming,
        seen: &mut Seen,
    ) -> Result<Response> {
        let current = self.daemon.current();
        let (limits, daemon) = (current.setup.settings().limits, self.daemon.clone());
        current.gate.check_site(&head.headers)?;
        let page = matches!(head.method, Method::GET | Method::HEAD).then(|| head.uri.path());
        seen.method = ["/healthz", "/readyz", "/metrics", "/openapi.json"]
            .into_iter()
            .find(|known| page == Some(known));
        match seen.method {
            Some("/healthz") => return Ok(whole(TEXT, "ok\n")),
            Some("/openapi.json") => return Ok(whole(JSON, self.document.clone())),
            Some("/readyz") => {
                let unready = |status: Status| {
                    tracing::warn!(error = status.message, "the store can't be used");
                    Status::new(Code::Unavailable, "the store can't be used")
                };
                return blocking(limits.timeout, move || Ok(daemon.catalog.probe()?))
                    .await
                    .map(|()| whole(TEXT, "ok\n"))
                    .map_err(unready);
            }
            _ => {}
        }
        if seen.method.is_none() && !is_api(head.uri.path()) {
            seen.method = Some("console");
            let (place, body) =
                (self.place(limits)?, body::read(body, &head.headers, limits).await?);
            let work = move || Ok((crate::console::answer(&daemon, head, &body), place));
            let ((answer, user), _) = blocking(limits.timeout, work).await?;
            seen.user = user;
            return Ok(answer.map(|body| Either::Left(Full::new(body))));
        }
        let (catalog, user) = daemon.admit(&head.headers)?;
        seen.user = Some(user.clone());
        if seen.method.is_some() {
            let scrape = move || {
                Ok(catalog
                    .rights()?
                    .require_anywhere(Permission("metrics", "get"))
                    .and_then(|()| daemon.scrape())?)
            };
            return Ok(whole(
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
                blocking(limits.timeout, scrape).await?,
            ));
        }
        if head.uri.path().trim_end_matches('/') == "/mcp" {
            seen.method = Some("/mcp");
            let (_place, body) =
                (self.place(limits)?, body::read(body, &head.headers, limits).await?);
            let answer = crate::mcp::answer(catalog, Request::from_parts(head, body));
            let answer = timeout(limits.timeout, answer).await.map_err(|_| late(limits.timeout))?;
            return Ok(answer.map(|body| Either::Left(Full::new(body))));
        }
        let method = intended_method(&head)?;
        let (route, name) = self.routes.find(&method, head.uri.path())?;
        seen.method = Some(self.routes.all[route].id);
        let (place, mut body) =
            (self.place(limits)?, body::read(body, &head.headers, limits).await?);
        let mut query = head.uri.query().unwrap_or_default().to_owned();
        // Google's clients also send a GET as a POST when its URL is too long, with the query as the body.
        if method == Method::GET && head.method == Method::POST && !body.starts_with(b"{") {
            query = format!("{query}&{}", String::from_utf8_lossy(&std::mem::take(&mut body)));
        }
        let call = Call {
            daemon,
            setup: current.setup.clone(),
            catalog,
            user,
            name,
            query: Default::default(),
            headers: head.headers,
        };
        // The place is held for as long as the work goes on, even if nobody waits for it any more.
        let work = move || Ok((place.0.routes.run(route, call, &query, &body)?, place));
        Ok(match blocking(limits.timeout, work).await? {
            (Reply::Json(json), _) => whole(JSON, json),
            (Reply::Stream(kind, write), place) => {
                let place = (kind != Streamed::Events).then_some(place);
                let (sender, body) = Channel::new(4);
                let outlet = Outlet {
                    sender: Arc::new(sender.into()),
                    runtime: Handle::current(),
                    patience: limits.timeout,
                };
                std::thread::spawn(move || {
                    let _place = place;
                    write(outlet);
                });
                typed(kind.media_type(), Either::Right(body))
            }
        })
    }
}

/// Every other path is the console's.
fn is_api(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("v1" | "mcp"))
}

/// What is known of a request, for the log.
#[derive(Default)]
struct Seen {
    method: Option<&'static str>,
    user: Option<String>,
}

/// Google's Java client sends a PATCH as a POST, and names the method that it means in a header.
fn intended_method(head: &Parts) -> Result<Method> {
    match head.headers.get("x-http-method-override") {
        Some(name) if head.method == Method::POST => {
            Method::from_bytes(&name.as_bytes().to_ascii_uppercase())
                .map_err(|_| Status::invalid("X-HTTP-Method-Override names no method"))
        }
        _ => Ok(head.method.clone()),
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match timeout(patience, tokio::task::spawn_blocking(work)).await {
        Ok(done) => done.map_err(|error| Status::new(Code::Internal, error.to_string()))?,
        Err(_) => Err(late(patience)),
    }
}

fn late(patience: Duration) -> Status {
    let why = format!(
        "no answer within {patience:?} (`serve.limits.timeout`); a write may still take effect"
    );
    Status::new(Code::DeadlineExceeded, why)
}

fn typed(kind: &'static str, body: Either<Full<Bytes>, Channel<Bytes>>) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

fn whole(kind: &'static str, body: impl Into<Bytes>) -> Response {
    typed(kind, Either::Left(Full::new(body.into())))
}

fn refusal(status: Status) -> Response {
    let status = status.discreet();
    let mut response = whole(JSON, status.body().to_string());
    *response.status_mut() = StatusCode::from_u16(status.code.parts().0).unwrap_or_default();
    response.headers_mut().extend(match status.code {
        Code::Unauthenticated => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        Code::ResourceExhausted => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
        _ => None,
    });
    response
}
