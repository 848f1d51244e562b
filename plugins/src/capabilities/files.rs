//! The `files` capability: reading under the source's `path`, which no `..` or link leads out of.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};
use wasmtime::component::Resource;

use crate::Grant;
use crate::failure::stop;
use crate::guest::GuestState;
use crate::wit::files::{self, Item};
use crate::wit::types::Error;

const OPEN_FILES: usize = 64;
const READ_BYTES: u32 = 8 << 20;
const FOLDER_ITEMS: usize = 500_000;

/// A connector's handle on a file.
#[expect(unreachable_pub, reason = "the bindings re-export it")]
pub struct File {
    file: cap_std::fs::File,
    path: String,
}

type Answer<T> = wasmtime::Result<Result<T, Error>>;

fn shown(path: &str) -> &str {
    if path.is_empty() { "the source's `path`" } else { path }
}

fn failed(path: &str, error: &io::Error) -> Error {
    let why = format!("can't read {}: {error}", shown(path));
    match error.kind() {
        ErrorKind::NotFound => Error::NotFound(why),
        // The system's own refusals have a number.
        ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
            Error::Denied(format!("{path} is outside the source's `path`"))
        }
        ErrorKind::PermissionDenied => Error::Denied(why),
        _ => Error::Other(why),
    }
}

fn item(name: String, metadata: &Metadata) -> Item {
    let modified = metadata.modified().ok().map(|time| jiff::Timestamp::try_from(time.into_std()));
    let modified = modified.and_then(Result::ok).map(|time| time.as_microsecond());
    Item { name, is_folder: metadata.is_dir(), size: metadata.len(), modified }
}

fn items(folder: &Dir, path: &Path) -> io::Result<Vec<Item>> {
    let mut items = Vec::new();
    for entry in folder.read_dir(path)? {
        if items.len() == FOLDER_ITEMS {
            return Err(io::Error::other(format!("it has over the limit of {FOLDER_ITEMS} items")));
        }
        let name = entry?.file_name();
        let (metadata, name) = (folder.metadata(path.join(&name)), name.to_string_lossy().into());
        // Left out, it would read as absent.
        items.push(match metadata {
            Ok(metadata) => item(name, &metadata),
            Err(_) => Item { name, is_folder: false, size: 0, modified: None },
        });
    }
    items.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

fn open(folder: &Dir, path: &Path) -> io::Result<(cap_std::fs::File, u64)> {
    // Opening a pipe would wait for its writer.
    if !folder.metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let file = folder.open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

impl Grant {
    /// Does `work` with a folder that it can't leave, and the place of `path` in that.
    fn under_path<T>(
        &self,
        path: &str,
        work: impl FnOnce(&Dir, &Path) -> io::Result<T>,
    ) -> Result<T, Error> {
        let granted =
            self.path.as_ref().ok_or_else(|| Error::Denied("the source has no `path`".into()))?;
        // A volume that is not mounted must not look like files that are gone.
        let lost = |error| {
            Error::Unreachable(format!(
                "can't read the source's `path`, {}: {error}",
                granted.display()
            ))
        };
        let root = granted.canonicalize().map_err(lost)?;
        let (folder, inner) = match (root.parent(), root.file_name()) {
            (Some(parent), Some(name)) if !root.is_dir() && path.is_empty() => {
                (parent, name.as_ref())
            }
            _ if !root.is_dir() => {
                return Err(Error::Denied(format!(
                    "{path} is outside the source's `path`, which is a file"
                )));
            }
            _ => (&*root, Path::new(if path.is_empty() { "." } else { path })),
        };
        let folder = Dir::open_ambient_dir(folder, ambient_authority()).map_err(lost)?;
        work(&folder, inner).map_err(|error| failed(path, &error))
    }

    fn file_call<T>(
        &self,
        verb: &str,
        path: &str,
        work: impl FnOnce(&Dir, &Path) -> io::Result<T>,
    ) -> Result<T, Error> {
        self.attempt(format_args!("{verb} {}", shown(path)))?;
        self.under_path(path, work)
    }
}

impl files::Host for GuestState {
    fn stat(&mut self, path: String) -> Answer<Item> {
        Ok(self.grant.file_call("looking at", &path, |folder, inner| {
            let name = inner.file_name().unwrap_or_default().to_string_lossy().into();
            Ok(item(name, &folder.metadata(inner)?))
        }))
    }

    fn items(&mut self, path: String) -> Answer<Vec<Item>> {
        Ok(self.grant.file_call("listing", &path, items))
    }

    fn open(&mut self, path: String) -> Answer<(Resource<File>, u64)> {
        if self.open_files >= OPEN_FILES {
            return Err(stop(format!(
                "the connector was stopped at the limit of {OPEN_FILES} open files"
            )));
        }
        let (file, size) = match self.grant.file_call("opening", &path, open) {
            Ok(opened) => opened,
            Err(error) => return Ok(Err(error)),
        };
        self.open_files += 1;
        Ok(Ok((self.table.push(File { file, path })?, size)))
    }
}

impl files::HostFile for GuestState {
    fn read(&mut self, file: Resource<File>, offset: u64, length: u32) -> Answer<Vec<u8>> {
        let File { file, path } = self.table.get_mut(&file)?;
        let mut read = || {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(offset))?;
            file.take(length.min(READ_BYTES).into()).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let attempt = self.grant.attempt(format_args!("reading {}", shown(path)));
        Ok(attempt.and_then(|()| read().map_err(|error| failed(path, &error))))
    }

    fn drop(&mut self, file: Resource<File>) -> wasmtime::Result<()> {
        self.table.delete(file)?;
        self.open_files -= 1;
        Ok(())
    }
}
