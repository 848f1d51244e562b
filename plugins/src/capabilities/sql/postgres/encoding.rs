//! Text from a PostgreSQL database that is not in UTF-8.
//!
//! The server fails a whole query over one character that has no equivalent in Unicode. So each row is
//! fetched as bytes, and the server is asked to convert each different character once.

use std::collections::{HashMap, HashSet};

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::fetch::fetch_as_text;
use crate::bindings::wit::sql::Rows;
use crate::bindings::wit::types::Error;
use crate::capabilities::sql::fault::SqlFault;
use crate::capabilities::sql::rows::RowBatch;

const CONVERT: &str =
    "SELECT convert_from(bytes, current_setting('server_encoding')::name) FROM unnest($1) bytes";

/// A value in the database's encoding, or null.
type RawCell = Option<Vec<u8>>;

pub(super) struct ServerEncoding {
    name: String,
    /// What each character beyond ASCII has turned out to be.
    known: HashMap<Vec<u8>, String>,
}

impl ServerEncoding {
    /// `None` for UTF-8, which needs none of this.
    pub(super) fn named(name: &str) -> Option<Self> {
        (name != "UTF8").then(|| Self { name: name.into(), known: HashMap::new() })
    }

    /// The query with one column: each row's unconverted bytes as a record, in hexadecimal.
    pub(super) fn wrap(statement: &str) -> String {
        let statement = statement.trim_end().trim_end_matches(';');
        format!(
            "SELECT encode(convert_to(ROW(q.*)::text, 'SQL_ASCII'), 'hex') FROM ({statement}\n) q"
        )
    }

    /// Runs a FETCH from a wrapped query, and gives the rows of the query itself.
    pub(super) async fn read(
        &mut self,
        client: &Client,
        fetch: &str,
    ) -> Result<RowBatch, SqlFault> {
        // As a batch, the records are held to its limit on size.
        let records = fetch_as_text(client, fetch).await?.finish();
        let mut rows = Vec::new();
        if let Some(Rows { text, lengths, .. }) = records {
            let bytes = hex::decode(text).map_err(|error| Error::Other(error.to_string()))?;
            let mut rest = &bytes[..];
            let records = lengths.iter().map_while(|digits| rest.split_off(..*digits as usize / 2));
            rows.extend(records.map(cells));
        }
        if self.name != "SQL_ASCII" {
            let all = rows.iter().flatten().flatten().flat_map(|cell| self.characters(cell));
            let new: HashSet<_> =
                all.filter(|bytes| !bytes.is_ascii() && !self.known.contains_key(*bytes)).collect();
            self.learn(client, &Vec::from_iter(new)).await?;
        }
        let mut batch = RowBatch::new();
        for row in &rows {
            batch.push(row.iter().map(|cell| cell.as_deref().map(|bytes| self.text(bytes))))?;
        }
        Ok(batch)
    }

    /// Has the server convert characters, and keeps what it says. A list that the server can't
    /// convert is halved, down to the characters that are at fault.
    async fn learn(&mut self, client: &Client, characters: &[&[u8]]) -> Result<(), SqlFault> {
        let mut lists = vec![characters];
        while let Some(list) = lists.pop().filter(|list| !list.is_empty()) {
            client.batch_execute("SAVEPOINT converting").await?;
            let converted = client.query_typed(CONVERT, &[(&list, Type::BYTEA_ARRAY)]).await;
            client.batch_execute("ROLLBACK TO converting; RELEASE converting").await?;
            match converted {
                Ok(rows) => {
                    for (bytes, row) in list.iter().zip(rows) {
                        self.known.insert(bytes.to_vec(), row.try_get(0)?);
                    }
                }
                Err(error) if error.code() != Some(&SqlState::UNTRANSLATABLE_CHARACTER) => {
                    return Err(error.into());
                }
                Err(_) if list.len() == 1 => {
                    self.known.insert(list[0].to_vec(), char::REPLACEMENT_CHARACTER.into());
                }
                Err(_) => {
                    let (first_half, second_half) = list.split_at(list.len() / 2);
                    lists.extend([first_half, second_half]);
                }
            }
        }
        Ok(())
    }

    /// A database with no encoding is taken to hold UTF-8.
    fn text(&self, bytes: &[u8]) -> String {
        if self.name == "SQL_ASCII" || bytes.is_ascii() {
            return String::from_utf8_lossy(bytes).into_owned();
        }
        let mut text = String::with_capacity(2 * bytes.len());
        for character in self.characters(bytes) {
            match self.known.get(character) {
                Some(converted) => text.push_str(converted),
                None => text.push(character[0].into()),
            }
        }
        text
    }

    /// Of a server's encodings, only those of the EUC family have characters of several bytes.
    fn characters<'a>(&self, mut rest: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let is_euc = self.name.starts_with("EUC_");
        let is_taiwanese = self.name == "EUC_TW";
        std::iter::from_fn(move || {
            let length = match rest.first()? {
                0x8e if is_taiwanese => 4,
                0x8f if is_euc => 3,
                0x80.. if is_euc => 2,
                _ => 1,
            };
            rest.split_off(..length.min(rest.len()))
        })
    }
}

/// Reads a record such as `(1,,"a ""b""")`. A field with nothing in it is null.
fn cells(record: &[u8]) -> Vec<RawCell> {
    let inside = record.get(1..record.len().saturating_sub(1)).unwrap_or_default();
    let mut bytes = inside.iter().copied().peekable();
    let mut cells = Vec::new();
    let mut cell: RawCell = None;
    let mut is_quoted = false;
    while let Some(byte) = bytes.next() {
        if byte == b',' && !is_quoted {
            cells.push(cell.take());
            continue;
        }
        let text = cell.get_or_insert_default();
        match byte {
            b'"' if is_quoted && bytes.next_if_eq(&b'"').is_some() => text.push(b'"'),
            b'"' => is_quoted = !is_quoted,
            b'\\' => text.extend(bytes.next()),
            other => text.push(other),
        }
    }
    cells.push(cell);
    cells
}
