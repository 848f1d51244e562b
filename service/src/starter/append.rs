//! Adding lines to the end of a file that a person saved. Every byte that was there stays, and so
//! do the file's owner and permissions.

use std::fs::File;
use std::io::{Read, Result, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// A file that no other process is adding to.
pub(super) struct LockedFile(File);

impl LockedFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).append(true).open(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    /// Adds `lines` in the encoding and with the line endings of the file, whose content is `text`.
    /// If that fails, the file is as it was.
    pub(super) fn append(self, text: &str, lines: &str) -> Result<()> {
        let Self(mut file) = self;
        let ends_a_line = text.is_empty() || text.ends_with('\n');
        let lines = if ends_a_line { lines.to_owned() } else { format!("\n{lines}") };
        let lines = if text.contains("\r\n") { lines.replace('\n', "\r\n") } else { lines };
        let mut start = Vec::new();
        (&file).take(2).read_to_end(&mut start)?;
        let units = lines.encode_utf16();
        // `encoding_rs` reads UTF-16, but does not write it.
        let bytes: Vec<u8> = match Encoding::for_bom(&start) {
            Some((encoding, _)) if encoding == UTF_16LE => {
                units.flat_map(u16::to_le_bytes).collect()
            }
            Some((encoding, _)) if encoding == UTF_16BE => {
                units.flat_map(u16::to_be_bytes).collect()
            }
            _ => lines.as_bytes().to_vec(),
        };
        let length = file.metadata()?.len();
        file.write_all(&bytes).inspect_err(|_| drop(file.set_len(length)))
    }
}
