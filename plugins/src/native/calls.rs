//! A native connector's host calls, decoded and given to the same capabilities as a component's.

use serde::de::DeserializeOwned;
use wasmtime::Result;
use wasmtime::component::Resource;

use crate::bindings::wit::{
    emit, evidence, files, filter, http, iceberg, log, progress, secrets, sql, state, tcp,
};
use crate::failure::{Failure, stop};
use crate::grant::limits::MAX_CALL_BYTES;
use crate::guest::GuestState;

fn decode<T: DeserializeOwned>(name: &str, arguments: &[u8]) -> Result<T> {
    postcard::from_bytes(arguments).map_err(|error| {
        stop(format!(
            "the connector was stopped: its call of `{name}` breaks the native ABI: {error}"
        ))
    })
}

/// Across the ABI, a resource is only its number.
fn resource<T: 'static>(handle: u32) -> Resource<T> {
    Resource::new_own(handle)
}

fn handle<T: 'static, E>(result: Result<Resource<T>, E>) -> Result<u32, E> {
    result.map(|resource| resource.rep())
}

/// Makes the call of this name, and encodes its result.
pub(super) async fn answer(host: &mut GuestState, name: &str, arguments: &[u8]) -> Result<Vec<u8>> {
    if arguments.len() > MAX_CALL_BYTES {
        return Err(Failure::oversized_call().into());
    }
    macro_rules! functions {
        ($($name:literal($($argument:ident),*) => $result:expr,)*) => {
            match name {
                $($name => {
                    let ($($argument,)*) = decode(name, arguments)?;
                    Ok(postcard::to_stdvec(&$result)?)
                })*
                _ => Err(stop(format!(
                    "the connector was stopped: it called `{name}`, which this Tributary does not offer"
                ))),
            }
        };
    }
    functions! {
        "emit.entries"(batch) => emit::Host::entries(host, batch)?,
        "emit.marks"(batch) => emit::Host::marks(host, batch)?,
        "state.get"(scope) => state::Host::get(host, scope)?,
        "state.set"(scope, value) => state::Host::set(host, scope, value)?,
        "state.children"(parent) => state::Host::children(host, parent)?,
        "filter.wanted"(id, levels) => filter::Host::wanted(host, id, levels)?,
        "log.write"(level, message) => log::Host::write(host, level, message)?,
        "progress.expect"(entries) => progress::Host::expect(host, entries)?,
        "secrets.get"(secret) => secrets::Host::get(host, secret)?,

        "sql.target"() => sql::Host::target(host).await?,
        "sql.open"(database) => handle(sql::Host::open(host, database).await?),
        "sql.session.query"(this, statement, parameters, rows) =>
            handle(sql::HostSession::query(host, resource(this), statement, parameters, rows).await?),
        "sql.session.inquire"(this, inquiry) =>
            handle(sql::HostSession::inquire(host, resource(this), inquiry).await?),
        "sql.session.drop"(this) => sql::HostSession::drop(host, resource(this)).await?,
        "sql.cursor.next"(this) => sql::HostCursor::next(host, resource(this)).await?,
        "sql.cursor.drop"(this) => sql::HostCursor::drop(host, resource(this)).await?,

        "http.target"() => http::Host::target(host).await?,
        "http.start"(request) => http::Host::start(host, request).await?,
        "http.wait-any"() => http::Host::wait_any(host).await?,

        "tcp.target"() => tcp::Host::target(host).await?,
        "tcp.connect"(address) => handle(tcp::Host::connect(host, address).await?),
        "tcp.connection.write"(this, bytes) => tcp::HostConnection::write(host, resource(this), bytes).await?,
        "tcp.connection.read"(this) => tcp::HostConnection::read(host, resource(this)).await?,
        "tcp.connection.drop"(this) => tcp::HostConnection::drop(host, resource(this)).await?,

        "files.stat"(path) => files::Host::stat(host, path)?,
        "files.items"(path) => files::Host::items(host, path)?,
        "files.open"(path) => files::Host::open(host, path)?.map(|(file, size)| (file.rep(), size)),
        "files.file.read"(this, offset, length) => files::HostFile::read(host, resource(this), offset, length)?,
        "files.file.drop"(this) => files::HostFile::drop(host, resource(this))?,

        "evidence.next-table"() => evidence::Host::next_table(host)?,
        "evidence.add-rows"(batch) => evidence::Host::add_rows(host, batch)?,
        "evidence.add-statistics"(rows, columns) => evidence::Host::add_statistics(host, rows, columns)?,
        "evidence.end-table"(outcome) => evidence::Host::end_table(host, outcome)?,
        "evidence.add-statements"(batch) => evidence::Host::add_statements(host, batch)?,

        "iceberg.granted"() => iceberg::Host::granted(host).await?,
        "iceberg.read"(table) => iceberg::Host::read(host, table).await?,
    }
}
