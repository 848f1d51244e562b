//! A relay that makes a server on loopback seem far away.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

pub(super) const DELAY: Duration = Duration::from_millis(50);

/// Relays to a port until the process ends, and gives its own. Each request is held for [`DELAY`].
pub(super) fn relay(to: u16) -> std::io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    std::thread::spawn(move || {
        for client in listener.incoming() {
            let client = client?;
            let server = TcpStream::connect(("127.0.0.1", to))?;
            for (from, to, delay) in [
                (client.try_clone()?, server.try_clone()?, DELAY),
                (server, client, Duration::ZERO),
            ] {
                std::thread::spawn(move || pass(from, to, delay));
            }
        }
        Ok::<_, std::io::Error>(())
    });
    Ok(port)
}

fn pass(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> std::io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = [0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        std::thread::sleep(delay);
        to.write_all(&buffer[..length])?;
    }
    to.shutdown(Shutdown::Write)
}
