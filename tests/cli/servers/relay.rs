//! A way to a real server that can be cut or held up.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

#[derive(Default)]
struct Line {
    passed: u64,
    /// The connection that carries this byte is cut.
    cut_at: Option<u64>,
    /// Whether every connection is cut after that one.
    stays_down: bool,
    is_held: bool,
}

pub(super) struct Relay {
    /// The URL that it was given, with its own port.
    pub(super) url: String,
    line: Arc<(Mutex<Line>, Condvar)>,
}

impl Relay {
    pub(super) fn to(url: &str) -> Self {
        let server =
            url.split(['@', '/']).find(|part| part.starts_with("127.0.0.1:")).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
        let line = Arc::<(Mutex<Line>, Condvar)>::default();
        let relay = Self { url, line: line.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                for ends in [[&client, &server], [&server, &client]] {
                    let (ends, line) = (ends.map(|end| end.try_clone().unwrap()), line.clone());
                    std::thread::spawn(move || carry(ends, &line));
                }
            }
        });
        relay
    }

    /// How many bytes it has carried.
    pub(super) fn passed(&self) -> u64 {
        self.line.0.lock().unwrap().passed
    }

    pub(super) fn cut_after(&self, bytes: u64, stays_down: bool) {
        let mut line = self.line.0.lock().unwrap();
        (line.cut_at, line.stays_down) = (Some(line.passed + bytes), stays_down);
    }

    pub(super) fn hold(&self) {
        self.line.0.lock().unwrap().is_held = true;
    }

    pub(super) fn mend(&self) {
        let mut line = self.line.0.lock().unwrap();
        (line.cut_at, line.is_held) = (None, false);
        self.line.1.notify_all();
    }
}

fn carry([mut from, mut to]: [TcpStream; 2], (line, released): &(Mutex<Line>, Condvar)) {
    let mut buffer = [0; 16 << 10];
    drop(to.set_nodelay(true));
    while let Ok(read @ 1..) = from.read(&mut buffer) {
        let mut line = released.wait_while(line.lock().unwrap(), |line| line.is_held).unwrap();
        let allowed =
            line.cut_at.map_or(read, |at| read.min(at.saturating_sub(line.passed) as usize));
        line.passed += allowed as u64;
        if allowed < read && !line.stays_down {
            line.cut_at = None;
        }
        drop(line);
        if to.write_all(&buffer[..allowed]).is_err() || allowed < read {
            break;
        }
    }
    drop([from, to].map(|end| end.shutdown(Shutdown::Both)));
}
