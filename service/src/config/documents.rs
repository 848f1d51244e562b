//! The files of a configuration: `catalog.toml`, and those that it imports.
//!
//! Each file has its own range of offsets, so a setting's span also says which file it is from.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::file::File;
use super::setting::{Setting, Syntax};
use super::{Config, ConfigError};
use crate::text_file::read_text;

const IMPORTS: usize = 1000;
const MAIN_FILE_KEYS: [&str; 6] =
    ["catalog", "defaults", "imports", "insights", "retention", "serve"];

pub(super) struct Document {
    pub(super) path: PathBuf,
    /// What relative paths start from.
    pub(super) folder: PathBuf,
    text: String,
    start: usize,
    /// The offset of each line break.
    breaks: Vec<usize>,
}

impl Config {
    /// Reads one more file. The first is the main one.
    pub(super) fn read(&mut self, path: &Path) -> Result<File, ConfigError> {
        let is_main = self.documents.is_empty();
        let text = std::fs::File::open(path).and_then(read_text).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound if is_main => ConfigError::new(format!(
                "there is no {}; write one with `tributary init`, or name another with --config",
                path.display()
            )),
            _ => ConfigError::new(format!("can't read {}: {error}", path.display())),
        })?;
        let folder = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.parent()?.to_owned()))
            .unwrap_or_default();
        let start = self.documents.last().map_or(0, |last| last.start + last.text.len() + 1);
        let breaks = text.match_indices('\n').map(|(at, _)| start + at).collect();
        self.documents.push(Document { path: path.into(), folder, text, start, breaks });

        let text = &self.document(&(start..start)).text;
        let refuse = |error: toml::de::Error, shift: usize| {
            let span =
                error.span().map_or(start..start, |span| span.start + shift..span.end + shift);
            self.error(span, super::error::reworded(error.message().trim()))
        };
        let table = shifted(
            DeTable::parse(text).map_err(|error| refuse(error, start))?,
            start,
            shifted_table,
        );
        if let Some(key) = table
            .get_ref()
            .keys()
            .find(|key| !is_main && MAIN_FILE_KEYS.contains(&&**key.get_ref()))
        {
            return Err(self.error(
                key.span(),
                format!(
                    "`{}` belongs in {}, not in a file that it imports",
                    key.get_ref(),
                    self.path().display()
                ),
            ));
        }
        File::deserialize(toml::Deserializer::from(table)).map_err(|error| refuse(error, 0))
    }

    /// The files that `imports` names, each once. A pattern must match, or a lost file would look
    /// like the wish to prune all that it declared.
    pub(super) fn imported(&self, imports: &[Setting]) -> crate::error::Result<Vec<PathBuf>> {
        let folder = self.path().parent().unwrap_or(Path::new(""));
        let mut seen = std::collections::HashSet::from([self.path().canonicalize().ok()]);
        let mut paths = Vec::new();
        for import in imports {
            let found = self.value(import, Syntax::Text, |pattern| {
                let whole =
                    Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
                let options = glob::MatchOptions {
                    require_literal_leading_dot: true,
                    ..glob::MatchOptions::new()
                };
                let found = glob::glob_with(&whole.to_string_lossy(), options)
                    .map_err(|error| error.msg.to_owned())?;
                let found: Vec<PathBuf> = found
                    .take(IMPORTS + 1)
                    .collect::<Result<_, _>>()
                    .map_err(|error| error.to_string())?;
                match &found[..] {
                    [] => Err(format!("no file matches `{pattern}`")),
                    [only] if only.is_dir() => Err(format!(
                        "`{pattern}` is a folder; for its files, write \"{}/*.toml\"",
                        pattern.trim_end_matches('/')
                    )),
                    _ => Ok(found),
                }
            })?;
            paths.extend(found.into_iter().filter(|path| seen.insert(path.canonicalize().ok())));
            if paths.len() > IMPORTS {
                return Err(self
                    .error(
                        import.span(),
                        format!("the imports are over the limit of {IMPORTS} files"),
                    )
                    .into());
            }
        }
        Ok(paths)
    }

    /// What the main file says.
    pub(crate) fn main_text(&self) -> &str {
        &self.documents[0].text
    }

    /// Its files as they would be found now, read or not.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let read = || self.documents[1..].iter().map(|one| one.path.clone()).collect();
        let imported = self.imported(&self.files[0].imports).unwrap_or_else(|_| read());
        [self.path().into()].into_iter().chain(imported).collect()
    }

    pub(super) fn document(&self, span: &Range<usize>) -> &Document {
        &self.documents[self.documents.partition_point(|one| one.start <= span.start) - 1]
    }

    /// `catalog.toml:12`.
    pub(super) fn place(&self, span: &Range<usize>) -> String {
        let Document { path, breaks, .. } = self.document(span);
        format!("{}:{}", path.display(), breaks.partition_point(|at| *at < span.start) + 1)
    }

    pub(super) fn error(&self, span: Range<usize>, why: impl std::fmt::Display) -> ConfigError {
        let Document { path, text, start, .. } = self.document(&span);
        ConfigError::at(path, text, span.start - start..span.end - start, &why.to_string())
    }
}

fn shifted<T>(item: Spanned<T>, by: usize, within: fn(T, usize) -> T) -> Spanned<T> {
    let span = item.span();
    Spanned::new(span.start + by..span.end + by, within(item.into_inner(), by))
}

fn shifted_table(table: DeTable<'_>, by: usize) -> DeTable<'_> {
    table
        .into_iter()
        .map(|(key, value)| (shifted(key, by, |key, _| key), shifted(value, by, shifted_value)))
        .collect()
}

fn shifted_value(value: DeValue<'_>, by: usize) -> DeValue<'_> {
    match value {
        DeValue::Table(table) => DeValue::Table(shifted_table(table, by)),
        DeValue::Array(items) => {
            DeValue::Array(items.into_iter().map(|item| shifted(item, by, shifted_value)).collect())
        }
        other => other,
    }
}
