//! Strings with `${…}` in them, which are filled in at each use.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toml::Spanned;

use super::{Config, ConfigError};
use crate::error::Error;
use crate::text_file::read_text;

/// What a value can't hold as it is in a URL's login or query.
const URL_UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b':');

pub(super) type Setting = Spanned<String>;

/// Why a setting gives no value.
#[derive(Debug)]
pub(crate) enum Unusable {
    /// The file is wrong as it stands.
    Wrong(ConfigError),
    /// Something outside the file is missing or wrong, which fails only what needs it.
    Unavailable(String),
}

impl From<ConfigError> for Unusable {
    fn from(error: ConfigError) -> Self {
        Self::Wrong(error)
    }
}

impl From<Unusable> for Error {
    fn from(unusable: Unusable) -> Self {
        match unusable {
            Unusable::Wrong(error) => error.into(),
            Unusable::Unavailable(why) => ConfigError::new(why).into(),
        }
    }
}

/// A mistake in the file is the outer error, which stops a whole command. Something that is only
/// missing just now is the inner one, which fails only the work that needs it.
pub(crate) fn unless_wrong<T>(value: Result<T, Unusable>) -> Result<Result<T, String>, Error> {
    match value {
        Ok(value) => Ok(Ok(value)),
        Err(Unusable::Unavailable(why)) => Ok(Err(why)),
        Err(Unusable::Wrong(error)) => Err(error.into()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Text,
    /// A value that lands in the login or the query is percent-encoded.
    Url,
}

impl Config {
    /// Fills a setting in, and parses it.
    pub(super) fn value<T, E: Display>(
        &self,
        setting: &Setting,
        syntax: Syntax,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Unusable> {
        let text = self.expand(setting.get_ref(), setting.span(), syntax)?;
        parse(&text).map_err(|why| {
            if text == *setting.get_ref() {
                self.error(setting.span(), why).into()
            } else {
                self.unavailable(&setting.span(), why)
            }
        })
    }

    pub(super) fn optional<T, E: Display>(
        &self,
        setting: &Option<Setting>,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Unusable> {
        setting.as_ref().map(|setting| self.value(setting, Syntax::Text, parse)).transpose()
    }

    pub(super) fn each<T, E: Display>(
        &self,
        settings: &[Setting],
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>, Unusable> {
        settings.iter().map(|setting| self.value(setting, Syntax::Text, &parse)).collect()
    }

    pub(super) fn file(&self, setting: &Option<Setting>) -> Result<Option<PathBuf>, Unusable> {
        let file = |setting: &Setting| {
            self.value(setting, Syntax::Text, |path| {
                if path.is_empty() {
                    Err("the path is empty")
                } else {
                    Ok(self.folder(setting).join(path))
                }
            })
        };
        setting.as_ref().map(file).transpose()
    }

    /// What a relative path in a setting starts from.
    pub(super) fn folder(&self, setting: &Setting) -> &Path {
        &self.document(&setting.span()).folder
    }

    pub(super) fn text(&self, setting: &Setting) -> Result<String, Unusable> {
        self.expand(setting.get_ref(), setting.span(), Syntax::Text)
    }

    /// Empty, if it is not set.
    pub(super) fn any_text(&self, setting: &Option<Setting>) -> Result<String, Unusable> {
        setting.as_ref().map_or(Ok(String::new()), |setting| self.text(setting))
    }

    pub(super) fn expand(
        &self,
        template: &str,
        span: Range<usize>,
        syntax: Syntax,
    ) -> Result<String, Unusable> {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                text.extend([before, "${"]);
                rest = after;
                continue;
            }
            text.push_str(before);
            let reference;
            (reference, rest) = after.split_once('}').ok_or_else(|| {
                self.error(
                    span.clone(),
                    "a `${` is not closed; write `$${` for those two characters",
                )
            })?;
            let value = self.look_up(reference, &span)?;
            if syntax == Syntax::Url
                && text.contains("://")
                && (rest.contains('@') || text.ends_with('='))
            {
                text.extend(utf8_percent_encode(&value, URL_UNSAFE));
            } else {
                text.push_str(&value);
            }
        }
        Ok(text + rest)
    }

    fn look_up(&self, reference: &str, span: &Range<usize>) -> Result<String, Unusable> {
        if let Some(path) = reference.strip_prefix("file:") {
            let path = self.document(span).folder.join(path);
            let text = std::fs::File::open(&path).and_then(read_text);
            let text = text.map_err(|error| {
                self.unavailable(span, format_args!("can't read {}: {error}", path.display()))
            })?;
            return Ok(text
                .strip_suffix('\n')
                .map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line))
                .into());
        }
        let (name, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(name, default)| (name, Some(default)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            let why = "expected ${VARIABLE}, ${VARIABLE:-default} or ${file:PATH}; write `$${` for a literal `${`";
            return Err(self.error(span.clone(), why).into());
        }
        match (std::env::var(name), default) {
            (Ok(value), Some(default)) if value.is_empty() => Ok(default.into()),
            (Ok(value), _) => Ok(value),
            (Err(std::env::VarError::NotPresent), Some(default)) => Ok(default.into()),
            (Err(std::env::VarError::NotPresent), None) => {
                Err(self
                    .unavailable(span, format_args!("the environment variable {name} is not set")))
            }
            (Err(_), _) => Err(self
                .unavailable(span, format_args!("the environment variable {name} is not UTF-8"))),
        }
    }

    fn unavailable(&self, span: &Range<usize>, why: impl Display) -> Unusable {
        Unusable::Unavailable(format!("{why} ({})", self.place(span)))
    }
}
