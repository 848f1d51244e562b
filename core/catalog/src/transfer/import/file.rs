//! Import files: finding them, and reading the JSON objects in them one at a time.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tributary_model::Invalid;

use crate::error::{Error, Result};

/// An entry's values are at most 16 MiB, and an export may hold each refuse_repeat.
const LINE_BYTES: u64 = 40 << 20;

/// Takes an object's text, and the number of the line that it starts on.
type Visit<'a> = &'a mut dyn FnMut(u64, std::result::Result<&str, Invalid>) -> Result<()>;

/// A file to import.
#[derive(Debug, Clone)]
pub struct ImportFile {
    /// Where it is. It is read more than once.
    pub path: PathBuf,
    /// What errors call it.
    pub label: String,
}

impl ImportFile {
    /// A file, or the `.jsonl` and `.json` files beneath a folder, less those under `deletions`.
    pub fn at(path: &Path) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for found in
            walk.filter_entry(|found| found.depth() == 0 || found.file_name() != "deletions")
        {
            let found = found.map_err(|error| {
                Error::NotFound(format!(
                    "can't read {}: {}",
                    path.display(),
                    error.io_error().map_or_else(|| error.to_string(), ToString::to_string)
                ))
            })?;
            let is_json = found.path().extension().is_some_and(|end| {
                end.eq_ignore_ascii_case("jsonl") || end.eq_ignore_ascii_case("json")
            });
            if found.file_type().is_file() && (is_json || found.depth() == 0) {
                files.push(Self {
                    label: found.path().display().to_string(),
                    path: found.into_path(),
                });
            }
        }
        if files.is_empty() {
            return Err(Error::NotFound(format!(
                "{} holds no .jsonl or .json file",
                path.display()
            )));
        }
        Ok(files)
    }

    /// Visits each object, with the number of its first line. The objects stand one on each line,
    /// in an array, or one after another as `jq` prints them.
    pub fn each_line(
        &self,
        mut visit: impl FnMut(u64, std::result::Result<&str, Invalid>) -> Result<()>,
    ) -> Result<()> {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(&self.path).map_err(|error| self.unreadable(&error))?);
        let mut reader = BufReader::with_capacity(1 << 16, decoded);
        let start = reader.fill_buf().map_err(|error| self.unreadable(&error))?.trim_ascii_start();
        let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
        match first_line.trim_ascii_end() {
            [b'[', ..] => self.each_value(reader, true, &mut visit),
            b"{" => self.each_value(reader, false, &mut visit),
            _ => self.each_json_line(reader, &mut visit),
        }
    }

    fn each_json_line(&self, mut reader: impl BufRead, visit: Visit<'_>) -> Result<()> {
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            let read = reader.by_ref().take(LINE_BYTES + 1).read_until(b'\n', &mut line);
            match read.map_err(|error| self.unreadable(&error))? as u64 {
                0 => break,
                1..=LINE_BYTES => {}
                _ => return Err(self.too_long(number)),
            }
            match std::str::from_utf8(&line).map(str::trim) {
                Ok("") => {}
                text => visit(
                    number,
                    text.map_err(|_| Invalid::new("it is not UTF-8; save the file as UTF-8")),
                )?,
            }
        }
        Ok(())
    }

    fn each_value(&self, reader: impl Read, is_array: bool, visit: Visit<'_>) -> Result<()> {
        let position = ParserPosition::default();
        let mut json =
            serde_json::Deserializer::from_reader(Counted { reader, position: &position });
        let mut items = Items { position: &position, visit, refusal: None };
        let parsed = if is_array {
            json.deserialize_seq(&mut items).and_then(|()| json.end())
        } else {
            json.into_iter::<Box<RawValue>>().try_for_each(|item| items.take(&item?))
        };
        match (items.refusal, parsed) {
            (Some(refusal), _) => Err(refusal),
            _ if position.item_bytes.get() > LINE_BYTES => Err(self.too_long(position.line())),
            (_, Err(error)) if error.is_io() => Err(self.unreadable(&error.into())),
            (_, Err(error)) => {
                let label = &self.label;
                let line = error.line();
                Err(Error::invalid(format!("{label}:{line}: not valid JSON: {error}")))
            }
            (_, Ok(())) => Ok(()),
        }
    }

    fn unreadable(&self, error: &io::Error) -> Error {
        Error::NotFound(format!("can't read {}: {error}", self.label))
    }

    fn too_long(&self, line: u64) -> Error {
        let limit = LINE_BYTES >> 20;
        Error::invalid(format!("{}:{line}: the line is over the limit of {limit} MiB", self.label))
    }
}

/// How far the parser has read.
#[derive(Default)]
struct ParserPosition {
    line_breaks: Cell<u64>,
    /// Since the last whole object.
    item_bytes: Cell<u64>,
}

impl ParserPosition {
    fn line(&self) -> u64 {
        self.line_breaks.get() + 1
    }
}

fn line_breaks(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|byte| **byte == b'\n').count() as u64
}

/// Keeps the position up to date, and fails once an object is over the limit.
struct Counted<'a, R> {
    reader: R,
    position: &'a ParserPosition,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.position.line_breaks.update(|breaks| breaks + line_breaks(&buffer[..count]));
        self.position.item_bytes.update(|bytes| bytes + count as u64);
        if self.position.item_bytes.get() > LINE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(count)
    }
}

/// Hands on each object as soon as it is parsed, so that the file is never in memory whole.
struct Items<'a, 'v> {
    position: &'a ParserPosition,
    visit: Visit<'v>,
    /// Why `visit` stopped the parser.
    refusal: Option<Error>,
}

impl Items<'_, '_> {
    fn take<E: serde::de::Error>(&mut self, item: &RawValue) -> std::result::Result<(), E> {
        self.position.item_bytes.set(0);
        let first_line = self.position.line() - line_breaks(item.get().as_bytes());
        self.refusal = (self.visit)(first_line, Ok(item.get())).err();
        self.refusal.as_ref().map_or(Ok(()), |refusal| Err(E::custom(refusal)))
    }
}

impl<'de> Visitor<'de> for &mut Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> std::result::Result<(), A::Error> {
        while let Some(item) = array.next_element::<Box<RawValue>>()? {
            self.take(&item)?;
        }
        Ok(())
    }
}
