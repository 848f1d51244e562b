//! Types as code: the groups and types that a configuration declares.

use std::collections::BTreeMap;

use serde::Deserialize;
use tributary_catalog::{ChangeFilter, Declarations};
use tributary_model::{
    AspectType, ColumnRule, DataClassification, Definition, EndRule, EntryGroup, EntryType,
    GroupName, Home, LinkType, Placement, Role, TypeKind, TypeName, Types,
};

use super::file::{File, Named, SettingsTable, in_order};
use super::setting::{Setting, Syntax};
use super::short_form::{Short, ShortForms};
use super::template::FieldTable;
use super::{Config, Unusable};

/// A table with the keys that every declaration has, and more. Serde's `flatten` would lose both
/// the spans and the check for unknown keys.
macro_rules! declaration {
    ($name:ident, $example:literal, { $($key:ident: $kind:ty,)* }) => {
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = $example)]
        pub(super) struct $name {
            display_name: Option<Setting>,
            description: Option<Setting>,
            labels: SettingsTable,
            project: Option<Setting>,
            location: Option<Setting>,
            $($key: $kind,)*
        }

        impl $name {
            fn home(&self, config: &Config) -> Result<Home, Unusable> {
                config.home_with(&self.project, &self.location)
            }

            fn about(&self, config: &Config) -> Result<About, Unusable> {
                config.about(&self.display_name, &self.description, &self.labels)
            }
        }
    };
}
pub(super) use declaration;

/// A display name, a description and labels.
pub(super) type About = (String, String, BTreeMap<String, String>);

declaration!(GroupTable, "a table such as [entry_groups.dashboards]", {});
declaration!(AspectTypeTable, "a table such as [aspect_types.pii]", {
    fields: Named<Short<FieldTable>>,
    placement: Placement,
    holds_data: bool,
});
declaration!(EntryTypeTable, "a table such as [entry_types.dashboard]", {
    required_aspects: Vec<Setting>,
    optional_aspects: Vec<Setting>,
    aliases: Vec<Setting>,
    system: Option<Setting>,
    platform: Option<Setting>,
    role: Option<Role>,
});
declaration!(LinkTypeTable, "a table such as [link_types.shows]", {
    directed: Option<bool>,
    source: Short<EndTable>,
    target: Short<EndTable>,
    to_itself: bool,
    required_aspects: Vec<Setting>,
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EndTable {
    types: Vec<Setting>,
    column: ColumnRule,
}

impl ShortForms for EndTable {
    const EXPECTED: &str = "entry types, or { types = [\"table\"], column = \"required\" }";

    fn of_text(name: Setting) -> Option<Self> {
        Self::of_list(vec![name])
    }

    fn of_list(types: Vec<Setting>) -> Option<Self> {
        Some(Self { types, ..Self::default() })
    }
}

impl Config {
    pub(crate) fn declares_anything(&self) -> bool {
        let count = |file: &File| {
            file.entry_groups.len()
                + file.aspect_types.len()
                + file.entry_types.len()
                + file.link_types.len()
                + file.glossaries.len()
                + file.feeds.len()
        };
        self.files.iter().any(|file| count(file) > 0)
    }

    /// Whether it declares a group, a type or a glossary with this id.
    pub(crate) fn declares(&self, id: &str) -> bool {
        self.files.iter().any(|file| {
            let types = file
                .aspect_types
                .keys()
                .chain(file.entry_types.keys())
                .chain(file.link_types.keys());
            types
                .chain(file.entry_groups.keys())
                .chain(file.glossaries.keys())
                .any(|key| key.get_ref().eq_ignore_ascii_case(id))
        })
    }

    /// A filter without the ids that the catalog will know once this is applied and synced.
    pub(crate) fn without_own_ids(&self, mut filter: ChangeFilter) -> ChangeFilter {
        let is_source = |id: &str| self.source_names().any(|name| name.as_str() == id);
        filter.entry_groups.retain(|id| !is_source(id) && !self.declares(id));
        for types in
            [&mut filter.entry_types, &mut filter.entry_link_types, &mut filter.aspect_types]
        {
            types.retain(|id| !self.declares(id));
        }
        filter
    }

    pub(crate) fn declares_glossary(&self, id: &str) -> bool {
        self.files.iter().flat_map(|file| file.glossaries.keys()).any(|key| key.get_ref() == id)
    }

    /// All that it declares. A type may name another that is declared, or one of the catalog's `types`.
    pub(crate) fn declarations(&self, types: &Types) -> Result<Declarations, Unusable> {
        let mut reading = Reading { config: self, types, definitions: Vec::new() };
        reading.each(|file| &file.entry_groups, Reading::group)?;
        reading.each(|file| &file.aspect_types, Reading::aspect_type)?;
        reading.each(|file| &file.entry_types, Reading::entry_type)?;
        reading.each(|file| &file.link_types, Reading::link_type)?;
        Ok(Declarations { definitions: reading.definitions, glossaries: self.glossaries()? })
    }

    pub(super) fn about(
        &self,
        display_name: &Option<Setting>,
        description: &Option<Setting>,
        labels: &SettingsTable,
    ) -> Result<About, Unusable> {
        let labels =
            labels.iter().map(|(key, value)| Ok((key.get_ref().clone(), self.text(value)?)));
        // A multi-line string keeps the line breaks that its file was saved with.
        let description = self.any_text(description)?.trim().replace("\r\n", "\n");
        Ok((self.any_text(display_name)?, description, labels.collect::<Result<_, Unusable>>()?))
    }
}

struct Reading<'a> {
    config: &'a Config,
    types: &'a Types,
    definitions: Vec<(String, Definition)>,
}

impl Reading<'_> {
    fn each<T>(
        &mut self,
        tables: fn(&File) -> &Named<T>,
        read: fn(&Self, &Setting, &T) -> Result<Definition, Unusable>,
    ) -> Result<(), Unusable> {
        for (id, table) in self.config.files.iter().flat_map(|file| in_order(tables(file))) {
            self.definitions.push((self.config.place(&id.span()), read(self, id, table)?));
        }
        Ok(())
    }

    fn name(&self, id: &Setting, home: &Home) -> Result<TypeName, Unusable> {
        Ok(TypeName::custom(home, id.get_ref()).map_err(|why| self.config.error(id.span(), why))?)
    }

    fn named(
        &self,
        kind: TypeKind,
        names: &[Setting],
        user: &Home,
    ) -> Result<Vec<TypeName>, Unusable> {
        let declared = self.definitions.iter().filter_map(|(_, definition)| definition.type_name());
        let known = declared
            .filter(|(of, _)| *of == kind)
            .map(|(_, name)| name)
            .chain(self.types.names(kind));
        names
            .iter()
            .map(|name| {
                self.config.value(name, Syntax::Text, |text| {
                    TypeName::resolve(kind, text, known.clone(), Some(user))
                })
            })
            .collect()
    }

    fn group(&self, id: &Setting, table: &GroupTable) -> Result<Definition, Unusable> {
        let name = GroupName::custom(table.home(self.config)?, id.get_ref())
            .map_err(|why| self.config.error(id.span(), why))?;
        let (display_name, description, labels) = table.about(self.config)?;
        Ok(Definition::EntryGroup(EntryGroup { name, display_name, description, labels }))
    }

    fn aspect_type(&self, id: &Setting, table: &AspectTypeTable) -> Result<Definition, Unusable> {
        let (display_name, description, labels) = table.about(self.config)?;
        Ok(Definition::AspectType(Box::new(AspectType {
            name: self.name(id, &table.home(self.config)?)?,
            display_name,
            description,
            labels,
            data_classification: if table.holds_data {
                DataClassification::MetadataAndData
            } else {
                DataClassification::Metadata
            },
            volatile: false,
            restricted: false,
            placement: table.placement,
            metadata_template: self.config.template(id.get_ref(), &table.fields)?,
        })))
    }

    fn entry_type(&self, id: &Setting, table: &EntryTypeTable) -> Result<Definition, Unusable> {
        let config = self.config;
        let home = table.home(self.config)?;
        let (display_name, description, labels) = table.about(config)?;
        Ok(Definition::EntryType(EntryType {
            name: self.name(id, &home)?,
            display_name,
            description,
            labels,
            type_aliases: table
                .aliases
                .iter()
                .map(|alias| config.text(alias))
                .collect::<Result<_, _>>()?,
            platform: config.any_text(&table.platform)?,
            system: config.any_text(&table.system)?,
            role: table.role,
            restricted: false,
            required_aspects: self.named(TypeKind::Aspect, &table.required_aspects, &home)?,
            optional_aspects: self.named(TypeKind::Aspect, &table.optional_aspects, &home)?,
        }))
    }

    fn link_type(&self, id: &Setting, table: &LinkTypeTable) -> Result<Definition, Unusable> {
        let home = table.home(self.config)?;
        let (display_name, description, labels) = table.about(self.config)?;
        let end = |Short(end): &Short<EndTable>| {
            self.named(TypeKind::Entry, &end.types, &home)
                .map(|entry_types| EndRule { entry_types, column: end.column })
        };
        Ok(Definition::EntryLinkType(LinkType {
            name: self.name(id, &home)?,
            display_name,
            description,
            labels,
            directed: table.directed.unwrap_or(true),
            source: end(&table.source)?,
            target: end(&table.target)?,
            to_itself: table.to_itself,
            required_aspects: self.named(TypeKind::Aspect, &table.required_aspects, &home)?,
        }))
    }
}
