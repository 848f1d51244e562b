//! Reading the text files that people save.

use std::io::{Error, Read, Result};

use encoding_rs::{Encoding, UTF_8};

/// The largest configuration, secret or aspect.
const SMALL_FILE_BYTES: u64 = 4 << 20;

/// Reads UTF-8, or whatever a byte-order mark says.
pub fn read_text(reader: impl Read) -> Result<String> {
    read_encoded(reader, UTF_8, SMALL_FILE_BYTES)
}

/// Reads up to `limit` bytes in `encoding`, or in whatever a byte-order mark says.
pub fn read_encoded(reader: impl Read, encoding: &'static Encoding, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    let (text, encoding, malformed) = encoding.decode(&bytes);
    if malformed {
        let line =
            text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        let why = format!("line {line} is not {}; save the file as UTF-8", encoding.name());
        return Err(Error::new(std::io::ErrorKind::InvalidData, why));
    }
    Ok(text.into_owned())
}
