//! The `files` capability: reading under the source's `path`, which no `..` or link leads out of.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata};
use jiff::Timestamp;
use wasmtime::component::Resource;

use crate::bindings::wit::files::{self, Item};
use crate::bindings::wit::types::Error;
use crate::grant::Grant;
use crate::guest::GuestState;
use crate::guest::handles::{HostResource, check_room};

const MAX_OPEN_FILES: usize = 64;
/// The most that one read gives.
const READ_BYTES: u32 = 8 << 20;
const MAX_FOLDER_ITEMS: usize = 500_000;

struct OpenFile {
    file: File,
    /// As the connector gave it.
    path: String,
}

impl HostResource for OpenFile {
    type Wit = files::File;
}

type FileAnswer<T> = wasmtime::Result<Result<T, Error>>;

impl files::Host for GuestState {
    fn stat(&mut self, path: String) -> FileAnswer<Item> {
        Ok(confined(&self.grant, "looking at", &path, stat))
    }

    fn items(&mut self, path: String) -> FileAnswer<Vec<Item>> {
        Ok(confined(&self.grant, "listing", &path, list))
    }

    fn open(&mut self, path: String) -> FileAnswer<(Resource<files::File>, u64)> {
        check_room(self.open.files, MAX_OPEN_FILES, "files")?;
        let (file, size) = match confined(&self.grant, "opening", &path, open) {
            Ok(opened) => opened,
            Err(error) => return Ok(Err(error)),
        };
        self.open.files += 1;
        let handle = self.handles.insert(OpenFile { file, path })?;
        Ok(Ok((handle, size)))
    }
}

impl files::HostFile for GuestState {
    fn read(
        &mut self,
        handle: Resource<files::File>,
        offset: u64,
        length: u32,
    ) -> FileAnswer<Vec<u8>> {
        let OpenFile { file, path } = self.handles.get(&handle)?;
        if let Err(error) = self.grant.fail_if_injected(format_args!("reading {}", shown(path))) {
            return Ok(Err(error));
        }
        Ok(read(file, offset, length).map_err(|error| classified(path, &error)))
    }

    fn drop(&mut self, handle: Resource<files::File>) -> wasmtime::Result<()> {
        self.handles.remove::<OpenFile>(handle)?;
        self.open.files -= 1;
        Ok(())
    }
}

/// Does `work` on a connector's path. It gets a folder that it can't leave, and the path relative to
/// that folder. An empty path is the source's `path` itself. `doing` names the call in a trial.
fn confined<T>(
    grant: &Grant,
    doing: &str,
    path: &str,
    work: impl FnOnce(&Dir, &Path) -> io::Result<T>,
) -> Result<T, Error> {
    grant.fail_if_injected(format_args!("{doing} {}", shown(path)))?;
    let granted =
        grant.path.as_ref().ok_or_else(|| Error::Denied("the source has no `path`".into()))?;
    // A volume that is not mounted must not look like files that are gone.
    let unreachable = |error| {
        Error::Unreachable(format!(
            "can't read the source's `path`, {}: {error}",
            granted.display()
        ))
    };
    let root = granted.canonicalize().map_err(unreachable)?;
    let (folder, relative) = if root.is_dir() {
        (root.as_path(), Path::new(if path.is_empty() { "." } else { path }))
    } else if path.is_empty()
        && let Some(parent) = root.parent()
        && let Some(name) = root.file_name()
    {
        (parent, Path::new(name))
    } else {
        let why = format!("{path} is outside the source's `path`, which is a file");
        return Err(Error::Denied(why));
    };
    let folder = Dir::open_ambient_dir(folder, ambient_authority()).map_err(unreachable)?;
    work(&folder, relative).map_err(|error| classified(path, &error))
}

fn shown(path: &str) -> &str {
    if path.is_empty() { "the source's `path`" } else { path }
}

fn classified(path: &str, error: &io::Error) -> Error {
    let why = format!("can't read {}: {error}", shown(path));
    match error.kind() {
        ErrorKind::NotFound => Error::NotFound(why),
        // A refusal by the system has an error number. One by cap-std, to leave the folder, has none.
        ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
            Error::Denied(format!("{path} is outside the source's `path`"))
        }
        ErrorKind::PermissionDenied => Error::Denied(why),
        _ => Error::Other(why),
    }
}

fn item(name: String, metadata: &Metadata) -> Item {
    let modified = metadata.modified().ok();
    let modified = modified.and_then(|time| Timestamp::try_from(time.into_std()).ok());
    Item {
        name,
        is_folder: metadata.is_dir(),
        size: metadata.len(),
        modified: modified.map(|time| time.as_microsecond()),
    }
}

fn stat(folder: &Dir, path: &Path) -> io::Result<Item> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(item(name, &folder.metadata(path)?))
}

fn list(folder: &Dir, path: &Path) -> io::Result<Vec<Item>> {
    let mut items = Vec::new();
    for entry in folder.read_dir(path)? {
        if items.len() == MAX_FOLDER_ITEMS {
            let why = format!("it has over the limit of {MAX_FOLDER_ITEMS} items");
            return Err(io::Error::other(why));
        }
        let file_name = entry?.file_name();
        let name = file_name.to_string_lossy().into();
        items.push(match folder.metadata(path.join(&file_name)) {
            Ok(metadata) => item(name, &metadata),
            // An item that can't be read is still listed, or the connector would report it gone.
            Err(_) => Item { name, is_folder: false, size: 0, modified: None },
        });
    }
    items.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

/// Gives the file and its size.
fn open(folder: &Dir, path: &Path) -> io::Result<(File, u64)> {
    // Opening a pipe would wait for its writer.
    if !folder.metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let file = folder.open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

fn read(file: &mut File, offset: u64, length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(length.min(READ_BYTES).into()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
