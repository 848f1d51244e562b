//! The glossaries that a configuration declares.

use serde::Deserialize;
use tributary_catalog::{DeclaredPart, GlossaryPart};
use tributary_model::{GlossaryKind, GlossaryName, Home};

use super::declared::{About, declaration};
use super::file::{Named, SettingsTable, in_order};
use super::setting::{Setting, Syntax};
use super::short_form::{Short, ShortForms};
use super::{Config, Unusable};

declaration!(GlossaryTable, "a table such as [glossaries.sales]", {
    categories: Named<Short<PartTable>>,
    terms: Named<Short<PartTable>>,
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PartTable {
    display_name: Option<Setting>,
    description: Option<Setting>,
    labels: SettingsTable,
    category: Option<Setting>,
    synonyms: Vec<Setting>,
    related: Vec<Setting>,
}

impl ShortForms for PartTable {
    const EXPECTED: &str = "a description in quotes, or a table";

    fn of_text(description: Setting) -> Option<Self> {
        Some(Self { description: Some(description), ..Self::default() })
    }
}

impl Config {
    /// Each glossary, category and term, with its place.
    pub(super) fn glossaries(&self) -> Result<Vec<(String, DeclaredPart)>, Unusable> {
        let mut parts = Vec::new();
        for (id, table) in self.files.iter().flat_map(|file| in_order(&file.glossaries)) {
            let glossary = GlossaryName::new(table.home(self)?, id.get_ref())
                .map_err(|why| self.error(id.span(), why))?;
            let part = whole(glossary.clone(), table.about(self)?, None);
            parts.push((self.place(&id.span()), DeclaredPart { part, links: Vec::new() }));
            for (kind, tables) in
                [(GlossaryKind::Category, &table.categories), (GlossaryKind::Term, &table.terms)]
            {
                for (id, Short(table)) in in_order(tables) {
                    let name = glossary.part(kind, id.get_ref()).map_err(|why| {
                        self.error(id.span(), format_args!("{why}; the words go in `display_name`"))
                    })?;
                    parts.push((self.place(&id.span()), self.part(name, table)?));
                }
            }
        }
        Ok(parts)
    }

    fn part(&self, name: GlossaryName, table: &PartTable) -> Result<DeclaredPart, Unusable> {
        let parent = self
            .optional(&table.category, |id| name.part(GlossaryKind::Category, id))?
            .unwrap_or_else(|| name.glossary());
        let mut links = Vec::new();
        for (link_type, terms) in [("synonym", &table.synonyms), ("related", &table.related)] {
            for term in terms {
                if name.kind() == GlossaryKind::Category && link_type == "synonym" {
                    return Err(self.error(term.span(), "only a term has synonyms").into());
                }
                links.push((
                    link_type.into(),
                    self.value(term, Syntax::Text, |text| name.term_beside(text))?,
                ));
            }
        }
        let about = self.about(&table.display_name, &table.description, &table.labels)?;
        Ok(DeclaredPart { part: whole(name, about, Some(parent)), links })
    }
}

fn whole(
    name: GlossaryName,
    (display_name, description, labels): About,
    parent: Option<GlossaryName>,
) -> GlossaryPart {
    GlossaryPart {
        name,
        display_name: Some(display_name),
        description: Some(description),
        labels: Some(labels),
        parent,
    }
}
