//! The names in a request's path and parameters.

use tributary_model::{EntryName, GlossaryName, GroupName, Home};

use super::status::{Result, Status};

/// Google's replies name the system's project by its number.
pub(crate) fn with_system_project(name: &str) -> String {
    name.strip_prefix("projects/655216118709/")
        .map_or_else(|| name.into(), |rest| format!("projects/dataplex-types/{rest}"))
}

/// Google writes the project within the id of a glossary's entry as a number, and we write its name.
pub(crate) fn in_our_spelling(entry: EntryName) -> EntryName {
    GlossaryName::of_entry(&entry).map_or(entry, |part| part.entry())
}

pub(crate) fn entry_name(field: &str, text: &str) -> Result<EntryName> {
    let name = required(field, text)?.parse::<EntryName>().map_err(|error| error.within(field))?;
    Ok(in_our_spelling(name))
}

pub(crate) fn required<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    if text.is_empty() { Err(Status::invalid(format!("`{field}` is required"))) } else { Ok(text) }
}

/// A resource's name, or a collection's: `projects/P/locations/L/COLLECTION/ID/…`.
#[derive(Clone, Copy)]
pub(crate) struct ResourcePath<'a>(pub(crate) &'a str);

impl<'a> ResourcePath<'a> {
    /// Empty, if it has no such segment.
    pub(crate) fn segment(self, at: usize) -> &'a str {
        self.0.split('/').nth(at).unwrap_or_default()
    }

    /// Its first so many segments.
    fn head(self, segments: usize) -> &'a str {
        self.0.match_indices('/').nth(segments - 1).map_or(self.0, |(end, _)| &self.0[..end])
    }

    /// `projects/P`.
    pub(crate) fn project(self) -> &'a str {
        self.head(2)
    }

    /// The name of the resource directly under the location.
    pub(crate) fn top_resource(self) -> &'a str {
        self.head(6)
    }

    pub(crate) fn home(self) -> Result<Home> {
        Ok(Home::new(self.segment(1), self.segment(3))?)
    }

    pub(crate) fn group(self) -> Result<GroupName> {
        Ok(self.top_resource().parse()?)
    }

    /// The group of the source in `…/sources/NAME`.
    pub(crate) fn source_group(self) -> Result<GroupName> {
        Ok(GroupName::of_source(self.home()?, &self.segment(5).parse()?))
    }

    /// The number in `…/sources/NAME/runs/NUMBER`.
    pub(crate) fn run_number(self) -> Result<i64> {
        self.segment(7).parse().map_err(|_| Status::missing(self.0))
    }

    /// Whether something is in the collection that this names. The location `-` is every one.
    pub(crate) fn holds(self, name: &str) -> bool {
        let mut given = name.split('/');
        self.0.split('/').enumerate().all(|(at, wanted)| {
            given.next().is_some_and(|given| given == wanted || at == 3 && wanted == "-")
        })
    }
}
