//! Builders of entries and links.

use std::ops::Deref;

use serde_json::json;

use crate::aspects::Aspect;
use crate::wit::emit::{self, AspectData, LinkSet};
use crate::{Address, Id};

/// The type of the aspect that lists an entry's addresses.
pub(crate) const ADDRESSES: &str = "addresses";

/// An entry to report. It replaces all that the source said of it before, but for what is [`Omitted`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Entry {
    record: emit::Entry,
    /// They become one aspect when the entry is reported. An empty list is reported too.
    addresses: Option<Vec<Address>>,
}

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
            self.record.$field = $field.into();
            self
        }
    )*};
}

impl Entry {
    /// An entry of any type.
    pub fn new(id: &Id, entry_type: &str) -> Self {
        let record = emit::Entry {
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
        };
        Self { record, addresses: None }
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
        self.record.labels.push((key.into(), value.into()));
        self
    }

    /// Sets when the source made it, in microseconds since 1970.
    pub fn created(mut self, microseconds: i64) -> Self {
        self.record.create_time = Some(microseconds);
        self
    }

    /// Sets when the source last changed its metadata, in microseconds since 1970.
    pub fn updated(mut self, microseconds: i64) -> Self {
        self.record.update_time = Some(microseconds);
        self
    }

    /// Adds a name by which other systems know it. Its fully qualified name, and a table's
    /// [`Storage`](crate::aspects::Storage) location, are addresses already.
    pub fn address(mut self, address: Address) -> Self {
        let addresses = self.addresses.get_or_insert_default();
        if !addresses.contains(&address) {
            addresses.push(address);
        }
        self
    }

    /// Says that it is like a table but can't be queried, so that no SQL is written for it. This takes
    /// back any [`Self::address`].
    pub fn no_address(mut self) -> Self {
        self.addresses = Some(Vec::new());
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
        if let LinkSet::Present(declared) = &mut self.record.links {
            declared.extend(links.into_iter().map(|link| link.0));
        }
        self
    }

    /// Keeps the stored links, in place of any that are added.
    pub fn omit_links(mut self, why: Omitted) -> Self {
        self.record.links = match why {
            Omitted::Unreadable(why) => LinkSet::Unreadable(why),
            Omitted::Unchanged | Omitted::Filtered => LinkSet::Unchanged,
        };
        self
    }

    fn push_aspect(mut self, aspect_type: &str, column: &[&str], data: AspectData) -> Self {
        self.record.aspects.push(emit::Aspect {
            aspect_type: aspect_type.into(),
            column: path(column),
            data,
        });
        self
    }

    /// What the host is given.
    pub(crate) fn finish(mut self) -> emit::Entry {
        let Some(addresses) = self.addresses.take() else { return self.record };
        let names: Vec<&str> = addresses.iter().map(Address::as_str).collect();
        self.json_aspect(ADDRESSES, &[], json!({ "names": names }).to_string()).record
    }

    /// Roughly how many bytes it holds.
    pub(crate) fn size(&self) -> usize {
        let data = |aspect: &emit::Aspect| {
            if let AspectData::Present(json) = &aspect.data { json.len() } else { 0 }
        };
        let links = if let LinkSet::Present(links) = &self.record.links { links.len() } else { 0 };
        self.record.description.len()
            + self.record.aspects.iter().map(data).sum::<usize>()
            + 500 * links
    }
}

/// What a [`Link`] leads to: an [`Id`] in the same source, or an [`Address`] in any source.
pub trait LinkTarget {
    /// The text that the host is given.
    fn target_text(&self) -> String;
}

impl LinkTarget for Id {
    fn target_text(&self) -> String {
        self.as_str().into()
    }
}

impl LinkTarget for Address {
    fn target_text(&self) -> String {
        self.as_str().into()
    }
}

/// A reference or a smart pointer stands for what it points to.
impl<P: Deref<Target: LinkTarget>> LinkTarget for P {
    fn target_text(&self) -> String {
        P::Target::target_text(self)
    }
}

/// A link from the entry that declares it. It shows once its target is in the catalog too. A link to an
/// address shows while exactly one entry has that address.
#[derive(Debug, Clone)]
#[must_use]
pub struct Link(emit::Link);

impl Link {
    /// A link of any type.
    pub fn new(link_type: &str, target: &impl LinkTarget) -> Self {
        Self(emit::Link {
            link_type: link_type.into(),
            column: Vec::new(),
            target: target.target_text(),
            target_column: Vec::new(),
            aspects: Vec::new(),
        })
    }

    /// The declaring entry is built from `target`.
    pub fn depends_on(target: &impl LinkTarget) -> Self {
        Self::new("depends-on", target)
    }

    /// A foreign key: pairs of a column here and the one in `target` that it refers to. `name` may
    /// be empty.
    pub fn foreign_key(target: &impl LinkTarget, name: &str, columns: &[(String, String)]) -> Self {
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

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::testing::Host;
    use crate::{Connector, Emitter, NoOptions, Result};

    struct Dashboards;

    impl Connector for Dashboards {
        const NAME: &str = "dashboards";
        const VERSION: &str = "1.0.0";
        type Options = NoOptions;

        fn check(_: NoOptions) -> Result<Vec<String>> {
            Ok(Vec::new())
        }

        fn sync(_: NoOptions, out: &mut Emitter) -> Result<()> {
            let ids = ["named", "inlined", "plain"].map(|name| Id::top("views", name));
            let [named, inlined, plain] = &ids;
            let orders = Address::table(&["shop", "orders"]);
            let files = Address::location("s3://lake/orders");
            let entry = Entry::view(named).address(orders.clone()).address(files.clone());
            out.entry(entry.address(orders.clone()));
            out.entry(Entry::view(inlined).no_address());
            out.entry(
                Entry::view(plain)
                    .links([named].into_iter().map(Link::depends_on))
                    .links([Link::depends_on(&Rc::new(inlined)), Link::new("related", &files)])
                    .links([Link::foreign_key(&orders, "", &[("a".into(), "id".into())])]),
            );
            Ok(())
        }
    }

    #[test]
    fn addresses_add_up_and_an_empty_list_is_not_a_missing_one() {
        let synced = Host::new().sync::<Dashboards>();
        assert_eq!(synced.addresses("views/named"), ["table:shop.orders", "s3://lake/orders"]);
        assert_eq!(synced.aspect("views/inlined", ADDRESSES), json!({"names": []}));
        assert_eq!(synced.aspect("views/plain", ADDRESSES), json!(null));
    }

    #[test]
    fn a_link_leads_to_an_id_or_an_address() {
        let synced = Host::new().sync::<Dashboards>();
        let targets = |link_type| synced.link_targets("views/plain", link_type);
        assert_eq!(targets("depends-on"), ["views/named", "views/inlined"]);
        assert_eq!(targets("related"), ["s3://lake/orders"]);
        assert_eq!(targets("schema-join"), ["table:shop.orders"]);
    }
}
