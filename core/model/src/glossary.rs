//! The names of glossaries, categories and terms, each of which is also an entry.

use std::fmt;

use crate::invalid::clip;
use crate::name::is_id_character;
use crate::{EntryId, EntryName, GroupKind, GroupName, Home, Invalid, TypeName};

/// What a part of a glossary is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GlossaryKind {
    /// The glossary itself.
    Glossary,
    /// A category, which holds terms and other categories.
    Category,
    /// A term.
    Term,
}

impl GlossaryKind {
    pub(crate) const ALL: [Self; 3] = [Self::Glossary, Self::Category, Self::Term];

    /// The word for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Glossary => "glossary",
            Self::Category => "category",
            Self::Term => "term",
        }
    }

    /// The type of its entry.
    pub fn entry_type(self) -> TypeName {
        match self {
            Self::Glossary => "glossary".into(),
            other => format!("glossary-{}", other.word()).into(),
        }
    }
}

/// `{home}/glossaries/{id}`, perhaps followed by `/categories/{id}` or `/terms/{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlossaryName {
    home: Home,
    glossary: String,
    kind: GlossaryKind,
    id: String,
}

impl GlossaryName {
    /// The name of a glossary.
    pub fn new(home: Home, id: &str) -> Result<Self, Invalid> {
        check_id(GlossaryKind::Glossary, id)?;
        Ok(Self { home, glossary: id.into(), kind: GlossaryKind::Glossary, id: id.into() })
    }

    /// The name of a category or a term of the same glossary.
    pub fn part(&self, kind: GlossaryKind, id: &str) -> Result<Self, Invalid> {
        check_id(kind, id)?;
        Ok(Self { kind, id: id.into(), ..self.clone() })
    }

    /// The term that is meant from here by `ID`, `GLOSSARY/ID` or a full name.
    pub fn term_beside(&self, text: &str) -> Result<Self, Invalid> {
        if let Some(full) = Self::parse(text) {
            return Ok(full);
        }
        let (glossary, id) = text
            .strip_prefix("term:")
            .unwrap_or(text)
            .split_once('/')
            .unwrap_or((&self.glossary, text));
        Self::new(self.home.clone(), glossary)?.part(GlossaryKind::Term, id)
    }

    /// The shortest way to mean another term from here.
    pub fn spell(&self, term: &Self) -> String {
        match (self.home == term.home, self.glossary == term.glossary) {
            (true, true) => term.id.clone(),
            (true, false) => format!("{}/{}", term.glossary, term.id),
            _ => term.to_string(),
        }
    }

    /// The name of the glossary that it is or is in.
    #[must_use]
    pub fn glossary(&self) -> Self {
        Self { kind: GlossaryKind::Glossary, id: self.glossary.clone(), ..self.clone() }
    }

    /// The same name in another project and location.
    #[must_use]
    pub fn moved_to(self, home: Home) -> Self {
        Self { home, ..self }
    }

    /// What it names.
    pub fn kind(&self) -> GlossaryKind {
        self.kind
    }

    /// Its last segment.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The name of its entry.
    pub fn entry(&self) -> EntryName {
        EntryName {
            group: GroupName::of_glossaries(self.home.clone()),
            id: EntryId::opaque(self.to_string()),
        }
    }

    /// What an entry stands for, if it is in a group of glossaries. The group says where it lives:
    /// Google writes the project within the id as a number.
    pub fn of_entry(entry: &EntryName) -> Option<Self> {
        if entry.group.kind() != GroupKind::Glossaries {
            return None;
        }
        Some(Self::parse(entry.id.as_str())?.moved_to(entry.group.home().clone()))
    }

    /// Reads a resource name.
    pub fn parse(text: &str) -> Option<Self> {
        let segments: Vec<&str> = text.splitn(9, '/').collect();
        let ["projects", project, "locations", location, "glossaries", id, ref rest @ ..] =
            segments[..]
        else {
            return None;
        };
        let glossary = Self::new(Home::new(project, location).ok()?, id).ok()?;
        match rest {
            [] => Some(glossary),
            ["categories", id] => glossary.part(GlossaryKind::Category, id).ok(),
            ["terms", id] => glossary.part(GlossaryKind::Term, id).ok(),
            _ => None,
        }
    }

    /// As the command line takes it: `term:sales/revenue`.
    pub fn short(&self) -> String {
        match self.kind {
            GlossaryKind::Glossary => format!("glossary:{}", self.id),
            kind => format!("{}:{}/{}", kind.word(), self.glossary, self.id),
        }
    }
}

impl fmt::Display for GlossaryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/glossaries/{}", self.home, self.glossary)?;
        match self.kind {
            GlossaryKind::Glossary => Ok(()),
            GlossaryKind::Category => write!(f, "/categories/{}", self.id),
            GlossaryKind::Term => write!(f, "/terms/{}", self.id),
        }
    }
}

/// Google generates ids that start with a digit.
fn check_id(kind: GlossaryKind, id: &str) -> Result<(), Invalid> {
    if id.len() <= 128
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(is_id_character)
    {
        return Ok(());
    }
    Err(Invalid::new(format!(
        "`{}` is not a {} id: use up to 128 of a-z, A-Z, 0-9, `_` and `-`",
        clip(id),
        kind.word()
    )))
}

impl serde::Serialize for GlossaryName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
