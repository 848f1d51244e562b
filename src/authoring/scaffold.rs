//! Writing a new project, and the SDK that it builds with, from the copies in the binary.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::cli::Language;
use crate::exit::Usage;

/// Its files are links into `sdk/`. One that Cargo or Git would take for its own ends in `.in`.
static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/authoring/embedded");
const PLACEHOLDER: &str = "my-connector";
/// Its types' ids start with it.
const NAME_CHARACTERS: usize = 30;

impl Language {
    /// The folder of its SDK, within a project's `vendor`.
    pub(super) fn sdk(self) -> &'static str {
        match self {
            Self::Rust => "tributary-sdk",
            Self::Python => "tributary_sdk",
        }
    }
}

/// The files of an embedded folder, under the names that they are written with.
fn files(folder: &str) -> Vec<(PathBuf, &'static [u8])> {
    let mut files = Vec::new();
    let mut folders = Vec::from_iter(EMBEDDED.get_dir(folder));
    while let Some(next) = folders.pop() {
        folders.extend(next.dirs().filter(|inner| !inner.path().ends_with("__pycache__")));
        files.extend(next.files().map(|file| {
            let path = file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy();
            (path.strip_suffix(".in").unwrap_or(&path).into(), file.contents())
        }));
    }
    files
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, content))
        .with_context(|| format!("can't write {}", path.display()))
}

pub(super) fn write_sdk(language: Language, vendor: &Path) -> Result<()> {
    let embedded = if language == Language::Rust { "sdk" } else { language.sdk() };
    let folder = vendor.join(language.sdk());
    files(embedded).iter().try_for_each(|(path, content)| write(&folder.join(path), content))
}

/// A name that Cargo, Python and the catalog all take.
fn name_of(folder: &Path) -> Result<String> {
    let absolute = folder.canonicalize().or_else(|_| std::path::absolute(folder))?;
    let typed = absolute.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = typed.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    if name.starts_with(char::is_alphabetic) && name.is_ascii() && name.len() <= NAME_CHARACTERS {
        return Ok(name);
    }
    Err(Usage(format!(
        "the folder's name is the connector's, and `{typed}` can't be one: start with a letter, and use up to \
         {NAME_CHARACTERS} of a to z, digits and hyphens"
    ))
    .into())
}

/// Writes a project, unless that would replace a file. Gives the connector's name.
pub(crate) fn create(folder: &Path, language: Language) -> Result<String> {
    let name = name_of(folder)?;
    let template = files(match language {
        Language::Rust => "templates/rust",
        Language::Python => "templates/python",
    });
    let sdk = Path::new("vendor").join(language.sdk());
    let mut paths =
        template.iter().map(|(path, _)| path).chain([&sdk]).map(|path| folder.join(path));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        let why = format!("{} is in the way; name a new folder", taken.display());
        return Err(Usage(why).into());
    }
    for (path, content) in &template {
        let text = String::from_utf8_lossy(content).replace(PLACEHOLDER, &name);
        write(&folder.join(path), text.as_bytes())?;
    }
    write_sdk(language, &folder.join("vendor"))?;
    Ok(name)
}
