//! MySQL's logins by token, which send the password itself. No server here has such a plugin, so a
//! scripted front asks for the password and then hands the connection to the real MariaDB.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::{ServerConnection, StreamOwned};

use super::tls::{certificate_file, server_tls};
use super::{Mysql, setting};

/// The bit of a login's second byte that asks for TLS.
const WANTS_TLS: u8 = 0x08;

fn read_packet(stream: &mut impl Read) -> std::io::Result<Vec<u8>> {
    let mut header = [0; 4];
    stream.read_exact(&mut header)?;
    let mut body = vec![0; u32::from_le_bytes(header) as usize & 0xff_ffff];
    stream.read_exact(&mut body).map(|()| body)
}

fn write_packet(stream: &mut impl Write, number: u8, body: &[u8]) -> std::io::Result<()> {
    let length = (body.len() as u32).to_le_bytes();
    stream.write_all(&[&length[..3], &[number], body].concat())
}

/// Passes on what has come, if anything has.
fn carry(from: &mut impl Read, to: &mut impl Write) -> std::io::Result<()> {
    let mut buffer = [0; 16 << 10];
    match from.read(&mut buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(read) => to.write_all(&buffer[..read]),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        Err(error) => Err(error),
    }
}

fn front(mut client: TcpStream, passwords: &Mutex<Vec<Vec<u8>>>) -> std::io::Result<()> {
    let mut server = TcpStream::connect(setting("TEST_MARIADB").split_once('@').unwrap().1)?;
    write_packet(&mut client, 0, &read_packet(&mut server)?)?;
    read_packet(&mut client)?;
    let mut client =
        StreamOwned::new(ServerConnection::new(server_tls().unwrap()).unwrap(), client);
    let mut login = read_packet(&mut client)?;
    write_packet(&mut client, 3, b"\xfemysql_clear_password\0")?;
    let password = read_packet(&mut client)?;
    passwords.lock().unwrap().push(password);
    login[1] &= !WANTS_TLS;
    write_packet(&mut server, 1, &login)?;
    write_packet(&mut client, 5, &read_packet(&mut server)?)?;
    for socket in [&client.sock, &server] {
        socket.set_read_timeout(Some(Duration::from_millis(1)))?;
    }
    loop {
        carry(&mut client, &mut server)?;
        carry(&mut server, &mut client)?;
    }
}

#[test]
#[ignore = "needs servers"]
fn a_password_goes_in_clear_text_only_to_a_verified_server() {
    let [_, mariadb] = Mysql::both();
    let project = mariadb.create("cleartext", "CREATE TABLE t (x int)");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url =
        format!("mysql://test:test@localhost:{}/cleartext", listener.local_addr().unwrap().port());
    let passwords = Arc::new(Mutex::default());
    let received = passwords.clone();
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|client| drop(front(client, &received)));
    });
    let [ca, cert, key] = ["ca.pem", "client.pem", "client.key"].map(certificate_file);
    let identity = format!("tls.cert = '{cert}'\ntls.key = '{key}'");
    let verified = format!("{identity}\ntls.ca = '{ca}'");
    for (url, tls) in [
        (url.clone(), identity.clone()),
        (format!("{url}?ssl-mode=REQUIRED"), identity),
        (format!("{url}?allowCleartextPasswords=false"), verified.clone()),
    ] {
        project.source(&url, &tls);
        project.run(&["sync"]).exits(1).says("asks for the password in clear text");
    }
    assert!(passwords.lock().unwrap().is_empty());
    project.source(&url, &verified);
    assert_eq!(project.sync(0), "created 2");
    assert_eq!(passwords.lock().unwrap()[0], b"test\0");
}
