//! Reading a JSON file of any size, one member of an object at a time.
//!
//! `serde_json` parses a slice several times faster than a stream. So the outer objects are walked here,
//! and each value in them is parsed from a window of the file.

use std::collections::BTreeMap;
use std::io::{Read, Seek};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};
use tributary_sdk::Error;
use tributary_sdk::files::File;

/// How much is read at a time. Tests use little, so that many values are cut by the window's end.
const CHUNK_BYTES: usize = if cfg!(test) { 7 } else { 256 << 10 };
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub type Result<T> = std::result::Result<T, Failure>;

/// An error, and where in the JSON it is. dbt writes one long line, so keys say more than a line would.
pub struct Failure {
    /// The keys that lead to it, the outermost last.
    keys: Vec<String>,
    error: Error,
}

impl Failure {
    fn new(error: impl Into<Error>) -> Self {
        Self { keys: Vec::new(), error: error.into() }
    }

    fn ends_early() -> Self {
        Self::new(Error::other("the file ends early; is dbt still writing it?"))
    }

    fn under(mut self, key: &str) -> Self {
        self.keys.push(key.into());
        self
    }
}

impl From<Failure> for Error {
    fn from(Failure { mut keys, error }: Failure) -> Self {
        keys.reverse();
        if keys.is_empty() { error } else { error.about(format_args!("at {}", keys.join("."))) }
    }
}

/// Given a member's key, it reads or skips the member's value.
type OnMember<'a> = dyn FnMut(&str, &mut Reader) -> Result<()> + 'a;

pub struct Reader {
    file: File,
    window: Vec<u8>,
    /// Where the window starts in the file.
    window_start: u64,
    /// How much of the window has been parsed.
    parsed: usize,
}

impl Reader {
    pub fn new(file: File) -> Self {
        Self { file, window: Vec::new(), window_start: 0, parsed: 0 }
    }

    /// Reads the file, which must be one object and no more.
    pub fn whole_file(&mut self, on_member: &mut OnMember) -> Result<()> {
        self.rewind()?;
        self.object(on_member)?;
        match self.peek()? {
            Some(_) => Err(self.unexpected("the end of the file")),
            None => Ok(()),
        }
    }

    /// Reads the file only as far as the top-level member with this key.
    pub fn top_level_value<T: DeserializeOwned>(&mut self, wanted: &str) -> Result<Option<T>> {
        self.rewind()?;
        let mut next = self.first_key()?;
        while let Some(key) = next {
            if key == wanted {
                return self.value().map(Some).map_err(|failure| failure.under(&key));
            }
            self.skip().map_err(|failure| failure.under(&key))?;
            next = self.next_key()?;
        }
        Ok(None)
    }

    /// Reads an object whose values all have one type.
    pub fn map<T: DeserializeOwned>(&mut self) -> Result<BTreeMap<String, T>> {
        let mut map = BTreeMap::new();
        self.object(&mut |key, reader| {
            map.insert(key.into(), reader.value()?);
            Ok(())
        })?;
        Ok(map)
    }

    /// Passes over a value. Of an object, only one member is in memory at a time.
    pub fn skip(&mut self) -> Result<()> {
        let mut skip_whole = |_: &str, reader: &mut Self| reader.value::<IgnoredAny>().map(drop);
        if self.peek()? == Some(b'{') { self.object(&mut skip_whole) } else { skip_whole("", self) }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let unparsed = &self.window[self.parsed..];
            let mut values = Deserializer::from_slice(unparsed).into_iter();
            match values.next() {
                // A number that reaches the window's end may go on beyond it.
                Some(Ok(value)) if values.byte_offset() < unparsed.len() => {
                    self.parsed += values.byte_offset();
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => return Err(self.invalid(&error)),
                _ => {}
            }
            if !self.read_more()? {
                return Err(Failure::ends_early());
            }
        }
    }

    fn object(&mut self, on_member: &mut OnMember) -> Result<()> {
        let mut next = self.first_key()?;
        while let Some(key) = next {
            on_member(&key, self).map_err(|failure| failure.under(&key))?;
            next = self.next_key()?;
        }
        Ok(())
    }

    /// Enters an object. `None` if it is empty.
    fn first_key(&mut self) -> Result<Option<String>> {
        self.expect(b'{', "an object")?;
        if self.take(b'}')? { Ok(None) } else { self.key().map(Some) }
    }

    /// Goes on after a member's value. `None` at the object's end.
    fn next_key(&mut self) -> Result<Option<String>> {
        if self.take(b'}')? {
            return Ok(None);
        }
        self.expect(b',', "`,` or `}`")?;
        self.key().map(Some)
    }

    fn key(&mut self) -> Result<String> {
        let key = self.value()?;
        self.expect(b':', "`:`")?;
        Ok(key)
    }

    fn expect(&mut self, byte: u8, what: &str) -> Result<()> {
        if self.take(byte)? { Ok(()) } else { Err(self.unexpected(what)) }
    }

    /// Passes over this byte, if it is next. The file must not end here.
    fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()?.ok_or_else(Failure::ends_early)? == byte;
        self.parsed += usize::from(is_next);
        Ok(is_next)
    }

    /// Passes over white space, and gives the byte after it.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.window.get(self.parsed).copied() {
                Some(byte) if byte.is_ascii_whitespace() => self.parsed += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.read_more()? => {}
                None => return Ok(None),
            }
        }
    }

    fn rewind(&mut self) -> Result<()> {
        self.file.rewind().map_err(Failure::new)?;
        self.window.clear();
        self.window_start = 0;
        self.parsed = 0;
        self.read_more()?;
        if self.window.starts_with(BYTE_ORDER_MARK) {
            self.parsed = BYTE_ORDER_MARK.len();
        }
        Ok(())
    }

    /// Moves the window on, and says whether the file had more. What is unparsed at least doubles, so
    /// that a long value is not parsed many times.
    fn read_more(&mut self) -> Result<bool> {
        self.window.drain(..self.parsed);
        self.window_start += self.parsed as u64;
        self.parsed = 0;
        let wanted = CHUNK_BYTES.max(self.window.len());
        self.window.reserve(wanted);
        let read = self.file.by_ref().take(wanted as u64).read_to_end(&mut self.window);
        Ok(read.map_err(Failure::new)? > 0)
    }

    fn unexpected(&self, expected: &str) -> Failure {
        let offset = self.window_start + self.parsed as u64;
        Failure::new(Error::other(format!("expected {expected} at byte {offset}")))
    }

    /// The failure of the value that is next. The parser counts its lines from that value's start.
    fn invalid(&self, error: &serde_json::Error) -> Failure {
        let unparsed = &self.window[self.parsed..];
        let lines = unparsed.split_inclusive(|byte| *byte == b'\n');
        let line_start: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let valid = (line_start + error.column()).saturating_sub(1).min(unparsed.len());

        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let offset = self.window_start + (self.parsed + valid) as u64;
        let failure = Failure::new(Error::other(format!("{message} at byte {offset}")));
        match keys_to_end(&unparsed[..valid]) {
            Some(keys) => failure.under(&keys),
            None => failure,
        }
    }
}

/// The dotted keys that lead to the place where this JSON is cut off.
fn keys_to_end(json: &[u8]) -> Option<String> {
    let error =
        serde_path_to_error::deserialize::<_, Value>(&mut Deserializer::from_slice(json)).err()?;
    let keys = error.path().to_string();
    Some(keys.trim_end_matches(['.', '?']).to_owned()).filter(|keys| !keys.is_empty())
}
