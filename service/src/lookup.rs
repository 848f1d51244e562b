//! Finding what a person names. What is not in the catalog may be waiting for `sync` or `apply`,
//! and the error then says so.

use tributary_catalog::{Found, Reader};
use tributary_model::{
    ColumnPath, EntryName, GlossaryName, GroupName, Home, Selector, SourceName, Target, TypeKind,
    TypeName, nearest,
};

use crate::error::{Error, Result};
use crate::service::Service;

impl Service {
    /// The sources in the configuration that the user may know of.
    pub fn configured_sources<'a>(
        &'a self,
        reader: &'a Reader,
    ) -> impl Iterator<Item = &'a SourceName> {
        let is_open = |name: &&SourceName| match self.config.group(name) {
            Ok(group) => reader.rights().sees_group(&group),
            Err(_) => self.principal().is_none(),
        };
        self.config.source_names().filter(is_open)
    }

    /// Whether the configuration has a source that has never run.
    pub fn awaits_first_sync(&self, reader: &Reader, source: &str) -> bool {
        self.configured_sources(reader).any(|name| name.as_str() == source)
            && !reader.source_names().any(|name| name.as_str() == source)
    }

    /// Whether a group, a type or a glossary that is not in the catalog may be waiting for `apply`.
    pub fn may_await_apply(&self, id: &str) -> bool {
        !self.is_applied() && self.config.declares(id)
    }

    /// Takes a snapshot, and finds in it what a selector names.
    pub fn find(&self, selector: &Selector) -> Result<(Reader, Found)> {
        let reader = self.read()?;
        let error = match reader.resolve(selector) {
            Ok(found) => return Ok((reader, found)),
            Err(error) => error,
        };
        let first = match &selector.target {
            Target::Dotted(names) => names[0].split('/').next().unwrap_or_default(),
            Target::Glossary(glossary, ..) => glossary,
            _ => "",
        };
        if self.awaits_first_sync(&reader, first) {
            return Err(Error::not_found(format!(
                "the source `{first}` was never synced; run `tributary sync {first}`"
            )));
        }
        let is_stored = reader.groups().any(|group| group.short() == first)
            || reader.glossaries()?.iter().any(|glossary| glossary.id() == first);
        if self.may_await_apply(first) && !is_stored {
            return Err(not_applied(first));
        }
        // To a principal, a catalog that they may not read looks empty too.
        let is_empty = self.principal().is_none() && reader.groups().next().is_none();
        if is_empty && matches!(selector.target, Target::Dotted(_)) {
            return Err(Error::not_found("the catalog is empty; run `tributary sync`"));
        }
        Err(error.into())
    }

    /// Finds an entry or one of its columns. A group won't do.
    pub fn find_entry(&self, selector: &Selector) -> Result<(EntryName, ColumnPath)> {
        match self.find(selector)?.1 {
            Found::Entry(entry, column) => Ok((entry, column)),
            Found::Group(group) => {
                let name = group.short();
                let kind = if group.source().is_some() { "a source" } else { "an entry group" };
                let why = format!(
                    "`{name}` is {kind}, not an entry; `tributary ls {name}` lists its entries"
                );
                Err(Error::invalid(why).misuse())
            }
        }
    }

    /// Finds an entry. Neither a group nor a column will do.
    pub fn find_whole_entry(&self, selector: &Selector) -> Result<EntryName> {
        let (entry, column) = self.find_entry(selector)?;
        if !column.is_entry() {
            let why = format!("{} is a column, not an entry", entry.with_column(&column));
            return Err(Error::invalid(why).misuse());
        }
        Ok(entry)
    }

    /// Finds a stored group by its short or its full name.
    pub fn find_group(&self, text: &str) -> Result<GroupName> {
        let target = text.parse().map_or_else(|_| Target::Dotted(vec![text.into()]), Target::Group);
        let found = self.find(&Selector { target, column: ColumnPath::default() });
        let found = found.map(|(_, found)| found);
        let reader = self.read()?;
        match found {
            Ok(Found::Group(group)) => Ok(group),
            Err(error) if self.may_await_apply(text) || self.awaits_first_sync(&reader, text) => {
                Err(error)
            }
            _ => {
                let hint = match nearest(text, reader.groups().map(GroupName::short)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "declare one as [entry_groups.NAME]".into(),
                };
                Err(Error::not_found(format!("there is no source or entry group `{text}`; {hint}")))
            }
        }
    }

    /// A glossary by its id or its full name. One that is not stored is where the configuration puts things.
    pub fn glossary_name(&self, text: &str) -> Result<GlossaryName> {
        if let Some(full) = GlossaryName::parse(text) {
            return Ok(full.glossary());
        }
        let id = text.strip_prefix("glossary:").unwrap_or(text);
        let mut stored = self.read()?.glossaries()?;
        stored.retain(|name| name.id() == id);
        match &stored[..] {
            [] if !self.is_applied() && self.config.declares_glossary(id) => Err(not_applied(id)),
            [] => Ok(GlossaryName::new(self.home()?, id)?),
            [only] => Ok(only.clone()),
            [first, ..] => Err(Error::invalid(format!(
                "several glossaries have the id `{id}`; give a full name, such as {first}"
            ))),
        }
    }

    /// The type that `text` means to something that lives in `home`.
    pub fn type_name(&self, kind: TypeKind, text: &str, home: &Home) -> Result<TypeName> {
        let reader = self.read()?;
        let is_stored = || {
            let mut all = reader.definitions().into_iter().flatten();
            all.any(|one| one.definition.type_name().is_some_and(|(_, name)| name.id() == text))
        };
        reader.among_types(|types| types.resolve(kind, text, Some(home))).map_err(|error| {
            if self.may_await_apply(text) && !is_stored() {
                not_applied(text)
            } else {
                error.into()
            }
        })
    }
}

fn not_applied(id: &str) -> Error {
    Error::not_found(format!(
        "`{id}` is declared in the configuration, but not yet in the catalog; run `tributary apply`"
    ))
}
