//! The aspects that hold an entry's addresses, and the links that it declares by address.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Address;
use crate::{AspectData, ColumnPath, EntryName, Invalid, LinkAspects, TypeName};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    names: Vec<String>,
}

/// The data of an `addresses` aspect, with each address once and in its normal spelling.
pub(crate) fn normalized_addresses(data: &Value) -> Result<Value, Invalid> {
    let names = Listed::deserialize(data).unwrap_or_default().names;
    let mut addresses: Vec<Address> =
        names.iter().map(|name| Address::checked(name)).collect::<Result<_, _>>()?;
    addresses.sort();
    addresses.dedup();
    Ok(json!({ "names": addresses }))
}

/// The addresses in an `addresses` aspect.
pub fn listed_addresses(data: &AspectData) -> Vec<Address> {
    let names = data.read::<Listed>().unwrap_or_default().names;
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

/// The location in a `storage` aspect, if it names one.
pub fn storage_location(data: &AspectData) -> Option<Address> {
    let address = data.read::<Value>()?["resourceName"].as_str()?.parse().ok();
    address.filter(|address| matches!(address, Address::Location(_)))
}

/// What SQL calls an entry.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    /// The names along its id.
    #[default]
    Own,
    /// The names in its `table:` address, as it stands for a table of another system.
    Other(Vec<String>),
    /// Nothing: its source says that it has no address, so no query can read it.
    Nameless,
}

impl Relation {
    /// That of an entry with this `addresses` aspect.
    pub fn of(addresses: Option<&AspectData>) -> Self {
        match addresses.map(listed_addresses) {
            Some(all) if all.is_empty() => Self::Nameless,
            all => {
                let names = all.into_iter().flatten().find_map(|address| match address {
                    Address::Table(names) => Some(names),
                    _ => None,
                });
                names.map_or(Self::Own, Self::Other)
            }
        }
    }

    /// The names down to the entry's table. A nameless entry goes by those of its id.
    pub fn names(&self, entry: &EntryName) -> Vec<String> {
        match self {
            Self::Other(names) => names.clone(),
            Self::Own | Self::Nameless => entry.names().into_iter().map(Into::into).collect(),
        }
    }

    /// The qualified SQL name, with double quotes round any part that is no plain word.
    pub fn sql_name(&self, entry: &EntryName) -> String {
        let quote = |name: String| {
            let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_plain { name } else { format!("\"{}\"", name.replace('"', "\"\"")) }
        };
        self.names(entry).into_iter().map(quote).collect::<Vec<_>>().join(".")
    }
}

/// A link whose target is named by its address. The declaring entry's `address-links` aspect lists them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AddressLink {
    /// Its type.
    pub link_type: TypeName,
    /// The declaring entry's column, if any.
    pub column: ColumnPath,
    /// The address of the other end.
    pub target: Address,
    /// The other end's column, if any.
    pub target_column: ColumnPath,
    /// Its aspects.
    pub aspects: LinkAspects,
}

/// An item of the aspect. Its fields are in the order of their JSON keys.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    /// Each aspect's data is JSON in a string, as a template can't describe data of any type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    aspects: Vec<ItemAspect>,
    #[serde(default, skip_serializing_if = "ColumnPath::is_entry")]
    column: ColumnPath,
    target: Address,
    #[serde(default, skip_serializing_if = "ColumnPath::is_entry")]
    target_column: ColumnPath,
    #[serde(rename = "type")]
    link_type: TypeName,
}

#[derive(Serialize, Deserialize)]
struct ItemAspect {
    data: String,
    #[serde(rename = "type")]
    aspect_type: TypeName,
}

impl AddressLink {
    /// The id of the aspect type that lists such links.
    pub const ASPECT: &str = "address-links";

    /// The links in an `address-links` aspect.
    pub fn all_in(data: &AspectData) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Items {
            links: Vec<Item>,
        }
        let aspect = |ItemAspect { data, aspect_type }| {
            let fields: serde_json::Map<String, Value> = serde_json::from_str(&data).ok()?;
            Some((aspect_type, AspectData::from(&Value::from(fields))))
        };
        let link = |Item { aspects, column, target, target_column, link_type }| Self {
            link_type,
            column,
            target,
            target_column,
            aspects: aspects.into_iter().filter_map(aspect).collect(),
        };
        data.read::<Items>().into_iter().flat_map(|all| all.links).map(link).collect()
    }

    pub(crate) fn aspect(links: Vec<Self>) -> AspectData {
        let aspect = |(aspect_type, data): (TypeName, AspectData)| ItemAspect {
            data: data.as_str().into(),
            aspect_type,
        };
        let item = |Self { link_type, column, target, target_column, aspects }| Item {
            aspects: aspects.into_iter().map(aspect).collect(),
            column,
            target,
            target_column,
            link_type,
        };
        AspectData::from(&json!({ "links": Vec::from_iter(links.into_iter().map(item)) }))
    }
}
