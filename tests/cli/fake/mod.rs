//! Scripted servers on loopback, for what no real server here can be made to do.

pub(crate) mod hive;
pub(crate) mod http;
pub(crate) mod iceberg;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

pub(crate) trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

/// Serves each connection on a thread of its own, until the tests end.
pub(crate) fn listen(
    tls: Option<Arc<rustls::ServerConfig>>,
    serve: impl Fn(Box<dyn Stream>) + Send + Sync + 'static,
) -> SocketAddr {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            stream.set_nodelay(true).unwrap();
            let stream: Box<dyn Stream> = match &tls {
                Some(tls) => Box::new(rustls::StreamOwned::new(
                    rustls::ServerConnection::new(tls.clone()).unwrap(),
                    stream,
                )),
                None => Box::new(stream),
            };
            let serve = serve.clone();
            std::thread::spawn(move || serve(stream));
        }
    });
    address
}

/// An address at which nothing listens.
pub(crate) fn closed() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

/// Says nothing until the client leaves.
pub(crate) fn hang(stream: &mut impl Read) {
    drop(std::io::copy(stream, &mut std::io::sink()));
}
