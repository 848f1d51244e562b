//! Builders of entries and links.

use serde_json::json;

use crate::Id;
use crate::aspects::Aspect;
use crate::wit::emit::{self, AspectData, LinkSet};

/// An entry to report. It replaces all that the source said of it before, but for what is [`Omitted`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Entry(pub(crate) emit::Entry);

/// Why a part of an entry is not given. What is stored of it stays.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Omitted {
    /// It is as last reported.
    Unchanged,
    /// It could not be read, for this reason. The run is partial.
    Unreadable(String),
    /// The source's settings leave it out.
    Filtered,
}

fn path(column: &[&str]) -> Vec<String> {
    column.iter().map(|name| (*name).into()).collect()
}

macro_rules! text_setters {
    ($($(#[$doc:meta])* $field:ident,)*) => {$(
        $(#[$doc])*
        pub fn $field(mut self, $field: impl Into<String>) -> Self {
            self.0.$field = $field.into();
            self
        }
    )*};
}

impl Entry {
    /// An entry of any type.
    pub fn new(id: &Id, entry_type: &str) -> Self {
        Self(emit::Entry {
            id: id.0.clone(),
            entry_type: entry_type.into(),
            stable_id: String::new(),
            fully_qualified_name: String::new(),
            display_name: String::new(),
            description: String::new(),
            system: String::new(),
            platform: String::new(),
            resource: String::new(),
            labels: Vec::new(),
            create_time: None,
            update_time: None,
            aspects: Vec::new(),
            links: LinkSet::Present(Vec::new()),
        })
    }

    /// A database.
    pub fn database(id: &Id) -> Self {
        Self::new(id, "database")
    }

    /// A schema, or any other container of tables.
    pub fn namespace(id: &Id) -> Self {
        Self::new(id, "namespace")
    }

    /// A table. It needs a [`Schema`](crate::aspects::Schema), given or omitted.
    pub fn table(id: &Id) -> Self {
        Self::new(id, "table")
    }

    /// A view. It needs a [`Schema`](crate::aspects::Schema), given or omitted.
    pub fn view(id: &Id) -> Self {
        Self::new(id, "view")
    }

    text_setters! {
        /// Sets an id that outlives a rename, so that curation can follow one.
        stable_id,
        /// Sets the name by which other systems know it.
        fully_qualified_name,
        /// Sets the name to show, if that is not the last in its id.
        display_name,
        /// Sets the source's comment.
        description,
        /// Sets the kind of system, such as `postgresql`.
        system,
        /// Sets what the system runs on.
        platform,
        /// Sets the source's own name for the resource.
        resource,
    }

    /// Adds a label.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.labels.push((key.into(), value.into()));
        self
    }

    /// Sets when the source made it, in microseconds since 1970.
    pub fn created(mut self, microseconds: i64) -> Self {
        self.0.create_time = Some(microseconds);
        self
    }

    /// Sets when the source last changed its metadata, in microseconds since 1970.
    pub fn updated(mut self, microseconds: i64) -> Self {
        self.0.update_time = Some(microseconds);
        self
    }

    /// Adds an aspect.
    pub fn aspect<A: Aspect>(self, aspect: &A) -> Self {
        self.column_aspect(&[], aspect)
    }

    /// Adds an aspect on a column, given the field names down to it.
    pub fn column_aspect<A: Aspect>(self, column: &[&str], aspect: &A) -> Self {
        match serde_json::to_string(aspect) {
            Ok(json) => self.json_aspect(A::TYPE, column, json),
            Err(error) => self.omit_aspect(A::TYPE, column, Omitted::Unreadable(error.to_string())),
        }
    }

    /// Adds an aspect of any type, from JSON text.
    pub fn json_aspect(self, aspect_type: &str, column: &[&str], json: String) -> Self {
        self.push_aspect(aspect_type, column, AspectData::Present(json))
    }

    /// Keeps the stored aspect of this type.
    pub fn omit<A: Aspect>(self, why: Omitted) -> Self {
        self.omit_aspect(A::TYPE, &[], why)
    }

    /// Keeps a stored aspect of any type.
    pub fn omit_aspect(self, aspect_type: &str, column: &[&str], why: Omitted) -> Self {
        let data = match why {
            Omitted::Unchanged => AspectData::Unchanged,
            Omitted::Unreadable(why) => AspectData::Unreadable(why),
            Omitted::Filtered => AspectData::Filtered,
        };
        self.push_aspect(aspect_type, column, data)
    }

    /// Adds links that this entry declares.
    pub fn links(mut self, links: impl IntoIterator<Item = Link>) -> Self {
        if let LinkSet::Present(declared) = &mut self.0.links {
            declared.extend(links.into_iter().map(|link| link.0));
        }
        self
    }

    /// Keeps the stored links, in place of any that are added.
    pub fn omit_links(mut self, why: Omitted) -> Self {
        self.0.links = match why {
            Omitted::Unreadable(why) => LinkSet::Unreadable(why),
            Omitted::Unchanged | Omitted::Filtered => LinkSet::Unchanged,
        };
        self
    }

    fn push_aspect(mut self, aspect_type: &str, column: &[&str], data: AspectData) -> Self {
        self.0.aspects.push(emit::Aspect {
            aspect_type: aspect_type.into(),
            column: path(column),
            data,
        });
        self
    }

    /// Roughly how many bytes it holds.
    pub(crate) fn size(&self) -> usize {
        let data = |aspect: &emit::Aspect| {
            if let AspectData::Present(json) = &aspect.data { json.len() } else { 0 }
        };
        let links = if let LinkSet::Present(links) = &self.0.links { links.len() } else { 0 };
        self.0.description.len() + self.0.aspects.iter().map(data).sum::<usize>() + 500 * links
    }
}

/// A link from the entry that declares it. It shows once its target is in the catalog too.
#[derive(Debug, Clone)]
#[must_use]
pub struct Link(emit::Link);

impl Link {
    /// A link of any type.
    pub fn new(link_type: &str, target: &Id) -> Self {
        Self(emit::Link {
            link_type: link_type.into(),
            column: Vec::new(),
            target: target.0.clone(),
            target_column: Vec::new(),
            aspects: Vec::new(),
        })
    }

    /// The declaring entry is built from `target`.
    pub fn depends_on(target: &Id) -> Self {
        Self::new("depends-on", target)
    }

    /// A foreign key: pairs of a column here and the one in `target` that it refers to. `name` may
    /// be empty.
    pub fn foreign_key(target: &Id, name: &str, columns: &[(String, String)]) -> Self {
        let (source, key): (Vec<_>, Vec<_>) = columns.iter().map(|(from, to)| (from, to)).unzip();
        let join = json!({
            "source": {"fields": source},
            "target": {"fields": key},
            "type": "FOREIGN_KEY",
            "inferenceSource": "TABLE_CONSTRAINTS",
            "description": Some(name).filter(|name| !name.is_empty()),
        });
        Self::new("schema-join", target)
            .json_aspect("schema-join", json!({ "joins": [join] }).to_string())
    }

    /// Ties it to a column at either end. An empty path is the entry itself.
    pub fn columns(mut self, here: &[&str], in_target: &[&str]) -> Self {
        (self.0.column, self.0.target_column) = (path(here), path(in_target));
        self
    }

    /// Adds an aspect, from JSON text.
    pub fn json_aspect(mut self, aspect_type: &str, json: String) -> Self {
        self.0.aspects.push((aspect_type.into(), json));
        self
    }
}
