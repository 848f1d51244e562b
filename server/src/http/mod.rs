//! HTTP: limits, and the way from a request to its route.

mod body;
mod credentials;
mod fields;
mod listen;
pub(crate) mod names;
mod openapi;
mod routes;
mod shape;
mod status;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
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
use tributary_service::{Daemon, RequestLimits, Service};

pub(crate) use credentials::admit;
pub(crate) use listen::{IDLE, Protocol, Socket, accept};
pub(crate) use routes::{Call, NoBody, Reply, Routes, Shaped, Streamed, Table};
pub(crate) use status::{Code, Result, Status};

const JSON: &str = "application/json";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

type Response = hyper::Response<Either<Full<Bytes>, Channel<Bytes>>>;

/// What answers on the API's port, besides the daemon's own few paths.
pub(crate) struct Doors {
    pub(crate) api: Table,
    pub(crate) console: fn(PageRequest<'_>) -> PageAnswer,
    pub(crate) mcp: fn(Service, Request<Bytes>) -> BoxFuture<'static, hyper::Response<Bytes>>,
    pub(crate) open_lineage: fn(&Service, EventRoute, &[u8]) -> Result<EventAnswer>,
}

/// Which of OpenLineage's two paths a request is for.
#[derive(Clone, Copy)]
pub(crate) enum EventRoute {
    One,
    Batch,
}

pub(crate) struct EventAnswer {
    pub(crate) status: StatusCode,
    pub(crate) body: Option<serde_json::Value>,
}

/// A request for one of the console's pages.
pub(crate) struct PageRequest<'a> {
    pub(crate) daemon: &'a Arc<Daemon>,
    pub(crate) head: Parts,
    pub(crate) body: &'a [u8],
    /// A write that has not begun by then is dropped.
    pub(crate) write_deadline: Instant,
}

pub(crate) struct PageAnswer {
    pub(crate) response: hyper::Response<Bytes>,
    /// Who asked, for the log.
    pub(crate) user: Option<String>,
}

pub(crate) struct Server {
    daemon: Arc<Daemon>,
    doors: Doors,
    openapi: Bytes,
    requests: AtomicUsize,
}

/// Counts among the requests that are being handled, until it is dropped.
struct RequestSlot {
    server: Arc<Server>,
}

impl Drop for RequestSlot {
    fn drop(&mut self) {
        self.server.requests.fetch_sub(1, Ordering::Relaxed);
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
    pub(crate) fn new(daemon: Arc<Daemon>, doors: Doors) -> Arc<Self> {
        let openapi = openapi::document(&doors.api).to_string().into();
        Arc::new(Self { daemon, doors, openapi, requests: AtomicUsize::new(0) })
    }

    /// Writes that wait for the store have a limit of their own, and leave these slots to reads.
    fn take_slot(self: &Arc<Self>, limits: RequestLimits) -> Result<RequestSlot> {
        let others = self.requests.fetch_add(1, Ordering::Relaxed);
        let slot = RequestSlot { server: self.clone() };
        if others.saturating_sub(self.daemon.waiting_writes()) < limits.requests {
            return Ok(slot);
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
        let began = Instant::now();
        let uri = request.uri().clone();
        let mut seen = Seen::default();
        let (head, mut body) = request.into_parts();
        let waits_to_send = head.headers.contains_key(EXPECT);
        let mut response = self.handle(head, &mut body, &mut seen).await.unwrap_or_else(refusal);
        if !waits_to_send {
            body::discard(body);
        }
        let method = seen.method.unwrap_or("none");
        let code = response.status().as_u16();
        let took = began.elapsed();
        self.daemon.count_request(method, code, took);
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
        credentials::check_site(&self.daemon, &head.headers)?;
        let patience = self.daemon.limits().timeout;
        let path = matches!(head.method, Method::GET | Method::HEAD).then(|| head.uri.path());
        seen.method = ["/healthz", "/readyz", "/metrics", "/openapi.json"]
            .into_iter()
            .find(|known| path == Some(known));
        match seen.method {
            Some("/healthz") => Ok(whole(TEXT, "ok\n")),
            Some("/openapi.json") => Ok(whole(JSON, self.openapi.clone())),
            Some("/readyz") => {
                let daemon = self.daemon.clone();
                let ready = blocking(patience, move || Ok(daemon.check_ready()?)).await;
                ready.map_err(|_| Status::new(Code::Unavailable, "the store can't be used"))?;
                Ok(whole(TEXT, "ok\n"))
            }
            Some(_metrics) => {
                let service = self.admit(&head, seen)?;
                Ok(whole(OPEN_METRICS, blocking(patience, move || Ok(service.metrics()?)).await?))
            }
            None if !is_api(head.uri.path()) => self.answer_page(head, body, seen).await,
            None if head.uri.path().trim_end_matches('/') == "/mcp" => {
                self.answer_mcp(head, body, seen).await
            }
            None if head.uri.path().starts_with("/api/") => {
                self.answer_events(head, body, seen).await
            }
            None => self.answer_api(head, body, seen).await,
        }
    }

    fn admit(&self, head: &Parts, seen: &mut Seen) -> Result<Service> {
        admit(&self.daemon, &head.headers).inspect(|it| seen.user = Some(it.user().into()))
    }

    async fn answer_page(
        self: &Arc<Self>,
        head: Parts,
        body: &mut Incoming,
        seen: &mut Seen,
    ) -> Result<Response> {
        seen.method = Some("console");
        let limits = self.daemon.limits();
        let slot = self.take_slot(limits)?;
        let body = body::read(body, &head.headers, limits).await?;
        let write_deadline = write_deadline(limits);
        let work = move || {
            // The slot is held for as long as the work goes on, even if nobody waits for it any more.
            let slot = slot;
            let Server { daemon, doors, .. } = &*slot.server;
            Ok((doors.console)(PageRequest { daemon, head, body: &body, write_deadline }))
        };
        let PageAnswer { response, user } = blocking(limits.timeout, work).await?;
        seen.user = user;
        Ok(response.map(|body| Either::Left(Full::new(body))))
    }

    async fn answer_mcp(
        self: &Arc<Self>,
        head: Parts,
        body: &mut Incoming,
        seen: &mut Seen,
    ) -> Result<Response> {
        let service = self.admit(&head, seen)?;
        seen.method = Some("/mcp");
        let limits = self.daemon.limits();
        let _slot = self.take_slot(limits)?;
        let body = body::read(body, &head.headers, limits).await?;
        let answer = (self.doors.mcp)(service, Request::from_parts(head, body));
        let answer = timeout(limits.timeout, answer).await.map_err(|_| late(limits.timeout))?;
        Ok(answer.map(|body| Either::Left(Full::new(body))))
    }

    async fn answer_events(
        self: &Arc<Self>,
        head: Parts,
        body: &mut Incoming,
        seen: &mut Seen,
    ) -> Result<Response> {
        let service = self.admit(&head, seen)?;
        let (id, route) = match head.uri.path().trim_end_matches('/') {
            "/api/v1/lineage" => ("/api/v1/lineage", EventRoute::One),
            "/api/v1/lineage/batch" => ("/api/v1/lineage/batch", EventRoute::Batch),
            _ => {
                let why = "OpenLineage's paths are /api/v1/lineage and /api/v1/lineage/batch";
                return Err(Status::new(Code::NotFound, why));
            }
        };
        seen.method = Some(id);
        if head.method != Method::POST {
            return Err(Status::new(Code::WrongMethod, "this path takes POST"));
        }
        let limits = self.daemon.limits();
        let slot = self.take_slot(limits)?;
        let body = body::read(body, &head.headers, limits).await?;
        let service = service.with_deadline(Some(write_deadline(limits)));
        let work = move || {
            // The slot is held for as long as the work goes on, even if nobody waits for it any more.
            let slot = slot;
            (slot.server.doors.open_lineage)(&service, route, &body)
        };
        let EventAnswer { status, body } = blocking(limits.timeout, work).await?;
        let mut response = whole(JSON, body.map(|json| json.to_string()).unwrap_or_default());
        *response.status_mut() = status;
        Ok(response)
    }

    async fn answer_api(
        self: &Arc<Self>,
        head: Parts,
        body: &mut Incoming,
        seen: &mut Seen,
    ) -> Result<Response> {
        let service = self.admit(&head, seen)?;
        let method = intended_method(&head)?;
        let (route, name) = self.doors.api.find(&method, head.uri.path())?;
        seen.method = Some(self.doors.api.all[route].id);
        let limits = self.daemon.limits();
        let slot = self.take_slot(limits)?;
        let mut body = body::read(body, &head.headers, limits).await?;
        let mut query = head.uri.query().unwrap_or_default().to_owned();
        // Google's clients also send a GET as a POST when its URL is too long, with the query as the body.
        if method == Method::GET && head.method == Method::POST && !body.starts_with(b"{") {
            query = format!("{query}&{}", String::from_utf8_lossy(&std::mem::take(&mut body)));
        }
        let call = Call {
            daemon: self.daemon.clone(),
            service: service.with_deadline(Some(write_deadline(limits))),
            name,
            query: Default::default(),
            headers: head.headers,
        };
        // The slot is held for as long as the work goes on, even if nobody waits for it any more.
        let work = move || Ok((slot.server.doors.api.run(route, call, &query, &body)?, slot));
        Ok(match blocking(limits.timeout, work).await? {
            (Reply::Json(json), _) => whole(JSON, json),
            (Reply::Stream(kind, write), slot) => {
                let slot = (kind != Streamed::Events).then_some(slot);
                let (sender, body) = Channel::new(4);
                let outlet = Outlet {
                    sender: Arc::new(sender.into()),
                    runtime: Handle::current(),
                    patience: limits.timeout,
                };
                std::thread::spawn(move || {
                    let _slot = slot;
                    write(outlet);
                });
                typed(kind.media_type(), Either::Right(body))
            }
        })
    }
}

/// A write gives up a little before its request does, so that the reply can say that nothing was changed.
fn write_deadline(limits: RequestLimits) -> Instant {
    Instant::now() + (limits.timeout - Duration::from_secs(1).min(limits.timeout / 5))
}

/// Every other path is the console's.
fn is_api(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("v1" | "mcp" | "api"))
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
        "no answer within {patience:?} (`serve.limits.timeout`); a write that had begun may still take effect"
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
