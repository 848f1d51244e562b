//! A resource's schema: the warehouse's columns, with the project's docs and keys laid over them.

use std::collections::{BTreeMap, BTreeSet};

use tributary_sdk::aspects::{Field, Key, Kind, Mode, Schema};

use crate::keys::Keys;
use crate::manifest::{self, Node};
use crate::meta::harmless;
use crate::{data_type, warehouse};

/// A flat list, in which a nested field has a dotted name, as in both of dbt's files.
pub struct Columns<'a> {
    adapter: &'a str,
    fields: Vec<Field>,
    /// Places in `fields`, under names in lower case.
    places: BTreeMap<String, Vec<usize>>,
    /// How many of the first are the warehouse's, if that is known.
    built: Option<usize>,
}

impl<'a> Columns<'a> {
    pub fn new(
        adapter: &'a str,
        node: &Node,
        built: Option<&[warehouse::Column]>,
        keys: &Keys,
    ) -> Self {
        let mut columns =
            Self { adapter, fields: Vec::new(), places: BTreeMap::new(), built: None };
        for column in built.unwrap_or_default() {
            if !column.name.is_empty() && columns.find(&column.name, true).is_none() {
                columns.push(data_type::field(&column.name, &column.data_type));
            }
        }
        columns.built = built.map(|_| columns.fields.len());
        for column in &node.columns {
            columns.document(column);
        }
        for column in built.unwrap_or_default() {
            if let (Some(at), Some(comment)) = (columns.find(&column.name, true), &column.comment) {
                fill(&mut columns.fields[at].description, comment);
            }
        }
        if built.is_none() {
            // That a key names a column is the only sign of one that nobody documented.
            for written in keys.mentioned().filter(|written| is_name(written)) {
                if columns.place(written).is_none() {
                    columns.push(data_type::field(&columns.spelling(written, false).0, ""));
                }
            }
        }
        columns
    }

    /// The schema's names for the columns of a key, if each is a column that is not nested.
    pub fn names(&self, written: &[&str]) -> Option<Vec<String>> {
        let name = |written: &&str| {
            let at = self.place(written).filter(|&at| self.path(at).len() == 1)?;
            Some(self.fields[at].name.clone())
        };
        let mut names = written.iter().map(name).collect::<Option<Vec<_>>>()?;
        let mut seen = BTreeSet::new();
        names.retain(|name| seen.insert(name.clone()));
        Some(names).filter(|names| !names.is_empty())
    }

    pub fn into_schema(mut self, keys: &Keys) -> Schema {
        for written in keys.not_null.iter().chain(&keys.primary) {
            if let Some(at) = self.place(written) {
                let field = self.fields[at].clone();
                self.fields[at] = field.named(&self.fields[at].name, true);
            }
        }
        let mut unique: BTreeSet<_> =
            keys.unique.iter().filter_map(|key| self.names(key)).collect();
        let primary = self.names(&keys.primary).or_else(|| self.only_candidate(&unique));
        unique.retain(|key| Some(key) != primary.as_ref());

        let key = |fields| Key { fields, ..Key::default() };
        Schema {
            primary_key: primary.map(key),
            unique_constraints: unique.into_iter().map(key).collect(),
            fields: self.nested(),
        }
    }

    /// In dbt, `unique` with `not_null` is how a primary key is said. Of two such, neither is chosen.
    fn only_candidate(&self, unique: &BTreeSet<Vec<String>>) -> Option<Vec<String>> {
        let is_required = |name: &String| {
            self.find(name, true).is_some_and(|at| self.fields[at].mode == Mode::Required)
        };
        let mut candidates = unique.iter().filter(|key| key.iter().all(is_required));
        candidates.next().filter(|_| candidates.next().is_none()).cloned()
    }

    fn document(&mut self, column: &manifest::Column) {
        let (name, quoted) = self.spelling(&column.name, column.quote == Some(true));
        if name.is_empty() {
            return;
        }
        let at = self.find(&name, quoted).unwrap_or_else(|| {
            let mut field =
                data_type::field(&name, column.data_type.as_deref().unwrap_or_default());
            // It may be newer than catalog.json, or a slip in the docs. Of the fields in a column,
            // most warehouses list none.
            if self.built.is_some() && !name.contains('.') {
                field.annotate("inWarehouse", "false");
            }
            self.push(field)
        });
        let field = &mut self.fields[at];
        fill(&mut field.description, column.description.as_deref().unwrap_or_default());
        if !column.tags.is_empty() {
            field.annotate("tags", column.tags.join(", "));
        }
        for (key, value) in harmless(column.meta.pairs()) {
            field.annotate(&format!("meta.{key}"), value);
        }
    }

    fn push(&mut self, field: Field) -> usize {
        let at = self.fields.len();
        self.places.entry(field.name.to_lowercase()).or_default().push(at);
        self.fields.push(field);
        at
    }

    /// The warehouse's likely spelling of a written name, and whether its case matters.
    fn spelling(&self, written: &str, quote: bool) -> (String, bool) {
        let (name, quoted) = match unquoted(written) {
            Some(name) => (name, true),
            None => (written.trim(), quote),
        };
        match self.adapter {
            // So a column has one name whether or not there is a catalog.json.
            "snowflake" if !quoted => (name.to_uppercase(), false),
            "snowflake" | "postgres" => (name.into(), quoted),
            _ => (name.into(), false),
        }
    }

    fn place(&self, written: &str) -> Option<usize> {
        let (name, quoted) = self.spelling(written, false);
        self.find(&name, quoted)
    }

    fn find(&self, name: &str, exactly: bool) -> Option<usize> {
        let places = self.places.get(&name.to_lowercase())?;
        let exact = places.iter().find(|&&at| self.fields[at].name == name);
        exact.or(places.first().filter(|_| !exactly)).copied()
    }

    /// The names down to a field. Outside BigQuery a column's own name may hold a dot, so there it
    /// nests only in a column that is known to have fields.
    fn path(&self, at: usize) -> Vec<&str> {
        let name = self.fields[at].name.as_str();
        let parts: Vec<_> = name.split('.').collect();
        let in_struct = || {
            let parent = self.find(parts[0], false);
            parent.is_some_and(|parent| self.fields[parent].kind == Kind::Struct)
        };
        let nests = (2..=Field::MAX_DEPTH).contains(&parts.len())
            && !parts.contains(&"")
            && (self.adapter == "bigquery" || in_struct());
        if nests { parts } else { vec![name] }
    }

    fn nested(self) -> Vec<Field> {
        if !self.fields.iter().any(|field| field.name.contains('.')) {
            return self.fields;
        }
        // Parents go first, wherever they are listed.
        let mut paths: Vec<_> = (0..self.fields.len()).map(|at| (self.path(at), at)).collect();
        paths.sort_by_key(|(path, _)| path.len());
        let mut top = Vec::new();
        for (path, at) in paths {
            let Some((name, parents)) = path.split_last() else { continue };
            let siblings = parents.iter().fold(&mut top, |fields, name| members(fields, name));
            let mut field = self.fields[at].clone();
            field.name = (*name).into();
            siblings.push(field);
        }
        top
    }
}

/// The fields in the one of this name, which is made if only they are documented.
fn members<'a>(fields: &'a mut Vec<Field>, name: &str) -> &'a mut Vec<Field> {
    let at = fields.iter().position(|field| field.name.eq_ignore_ascii_case(name));
    let at = at.unwrap_or_else(|| {
        fields.push(Field::new(name, "", Kind::Struct));
        fields.len() - 1
    });
    fields[at].kind = Kind::Struct;
    &mut fields[at].fields
}

/// The first description wins.
fn fill(description: &mut String, text: &str) {
    if description.is_empty() {
        *description = text.trim().into();
    }
}

fn unquoted(written: &str) -> Option<&str> {
    [('"', '"'), ('`', '`'), ('[', ']')].into_iter().find_map(|(open, close)| {
        let name = written.trim().strip_prefix(open)?.strip_suffix(close)?;
        Some(name).filter(|name| !name.contains(close))
    })
}

/// A test's column may be any expression, such as `lower(email)`.
fn is_name(written: &str) -> bool {
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
    };
    unquoted(written).map_or_else(|| is_plain(written.trim()), |name| !name.is_empty())
}
