//! Arrow Flight: the catalog as tables, and the way in for pushes. Here are its connections.

mod batches;
mod get;
mod put;
mod relay;
mod service;
mod tables;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use arrow_flight::flight_service_server::FlightServiceServer;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::{Service as _, service_fn};
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::graceful::Watcher;
use hyper_util::service::TowerToHyperService;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tributary_service::{Daemon, Service};

use crate::http::{Code, IDLE, Protocol, Result, Socket, Status, admit};

/// Each has a thread, and a snapshot or a temporary file.
const STREAMS: usize = 64;
const MESSAGE_BYTES: usize = 64 << 20;
const METHODS: [&str; 5] = ["DoGet", "DoPut", "ListFlights", "GetFlightInfo", "GetSchema"];
const CODES: [(Code, tonic::Code); 11] = [
    (Code::InvalidArgument, tonic::Code::InvalidArgument),
    (Code::FailedPrecondition, tonic::Code::FailedPrecondition),
    (Code::Unauthenticated, tonic::Code::Unauthenticated),
    (Code::PermissionDenied, tonic::Code::PermissionDenied),
    (Code::NotFound, tonic::Code::NotFound),
    (Code::WrongMethod, tonic::Code::Unimplemented),
    (Code::Aborted, tonic::Code::Aborted),
    (Code::ResourceExhausted, tonic::Code::ResourceExhausted),
    (Code::Cancelled, tonic::Code::Cancelled),
    (Code::Unavailable, tonic::Code::Unavailable),
    (Code::DeadlineExceeded, tonic::Code::DeadlineExceeded),
];

pub(crate) struct Server {
    daemon: Arc<Daemon>,
    room: Arc<Semaphore>,
}

/// One request, from someone who has been let in.
#[derive(Clone)]
struct Call {
    daemon: Arc<Daemon>,
    room: Arc<Semaphore>,
    /// As the caller may use it.
    service: Service,
}

impl From<Status> for tonic::Status {
    fn from(status: Status) -> Self {
        let Status { code, message } = status.discreet();
        let known = CODES.iter().find(|(ours, _)| *ours == code);
        Self::new(known.map_or(tonic::Code::Internal, |(_, theirs)| *theirs), message)
    }
}

impl Call {
    /// A place among the streams, until it is dropped.
    fn place(&self) -> Result<OwnedSemaphorePermit> {
        self.room.clone().try_acquire_owned().map_err(|_| {
            let why = format!("{STREAMS} flights and pushes are under way, which is the limit");
            Status::new(Code::ResourceExhausted, why)
        })
    }
}

impl Server {
    pub(crate) fn new(daemon: Arc<Daemon>) -> Arc<Self> {
        Arc::new(Self { daemon, room: Arc::new(Semaphore::new(STREAMS)) })
    }

    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> std::result::Result<Response<tonic::body::Body>, Infallible> {
        let began = Instant::now();
        let path = request.uri().path();
        let method = METHODS.into_iter().find(|name| path.rsplit('/').next() == Some(name));
        let response = match admit(&self.daemon, request.headers()) {
            Err(status) => tonic::Status::from(status).into_http(),
            Ok(service) => {
                let call = Call { daemon: self.daemon.clone(), room: self.room.clone(), service };
                let service =
                    FlightServiceServer::new(call).max_decoding_message_size(MESSAGE_BYTES);
                // Or a stream that its sender cancels would look like one that ended.
                let broken = |error: hyper::Error| tonic::Status::aborted(error.to_string());
                TowerToHyperService::new(service)
                    .call(request.map(|body| body.map_err(broken)))
                    .await?
            }
        };
        let code = tonic::Status::from_header_map(response.headers()).map_or(200, |status| {
            let known = CODES.iter().find(|(_, theirs)| *theirs == status.code());
            known.map_or(500, |(ours, _)| ours.parts().0)
        });
        self.daemon.count_request(method.unwrap_or("none"), code, began.elapsed());
        Ok(response)
    }
}

impl Protocol for Server {
    const ALPN: &[u8] = b"h2";

    async fn converse(self: Arc<Self>, socket: TokioIo<impl Socket>, watcher: Watcher) {
        let connection = hyper::server::conn::http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(IDLE)
            .serve_connection(socket, service_fn(move |request| self.clone().answer(request)));
        // A client that leaves is no news.
        drop(watcher.watch(connection).await);
    }
}
