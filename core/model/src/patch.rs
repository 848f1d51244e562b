//! Entries and links as writers send them: Dataplex's JSON, in camel case or snake case.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::{
    Ancestor, AspectData, AspectKey, AspectSource, ColumnPath, EntryName, EntryReference,
    EntrySource, Invalid, LinkName, TypeName,
};

/// An entry to write. A field that is `None` was not given.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an entry")]
pub struct EntryInput {
    /// Its full name.
    pub name: EntryName,
    /// Its type, which never changes.
    #[serde(default, alias = "entry_type", deserialize_with = "unless_empty")]
    pub entry_type: Option<TypeName>,
    /// The entry that holds it, which never changes.
    #[serde(default, alias = "parent_entry", deserialize_with = "unless_empty")]
    pub parent_entry: Option<EntryName>,
    /// The name by which other systems know it.
    #[serde(alias = "fully_qualified_name")]
    pub fully_qualified_name: Option<String>,
    /// What its source says of it.
    #[serde(alias = "entry_source")]
    pub entry_source: Option<SourceInput>,
    /// Its aspects, not yet checked.
    #[serde(default, deserialize_with = "aspects")]
    pub aspects: BTreeMap<AspectKey, AspectInput>,
    #[serde(rename = "createTime", alias = "create_time")]
    _create_time: Option<IgnoredAny>,
    #[serde(rename = "updateTime", alias = "update_time")]
    _update_time: Option<IgnoredAny>,
}

impl From<EntryName> for EntryInput {
    fn from(name: EntryName) -> Self {
        Self {
            name,
            entry_type: None,
            parent_entry: None,
            fully_qualified_name: None,
            entry_source: None,
            aspects: BTreeMap::new(),
            _create_time: None,
            _update_time: None,
        }
    }
}

/// The fields of an [`EntrySource`], each given or not.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
#[expect(missing_docs, reason = "they are those of `EntrySource`")]
pub struct SourceInput {
    pub resource: Option<String>,
    pub system: Option<String>,
    pub platform: Option<String>,
    #[serde(alias = "display_name")]
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub labels: Option<BTreeMap<String, String>>,
    pub ancestors: Option<Vec<Ancestor>>,
    #[serde(alias = "create_time")]
    pub create_time: Option<Timestamp>,
    #[serde(alias = "update_time")]
    pub update_time: Option<Timestamp>,
    /// Ignored: an entry is where its group is.
    pub location: Option<String>,
}

/// An aspect to write. Its key says what it is and where.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `data`")]
pub struct AspectInput {
    data: Option<AspectData>,
    /// Its history in its source.
    #[serde(alias = "aspect_source")]
    pub aspect_source: Option<Box<AspectSource>>,
    #[serde(rename = "aspectType", alias = "aspect_type")]
    _aspect_type: Option<IgnoredAny>,
    #[serde(rename = "path")]
    _path: Option<IgnoredAny>,
    #[serde(rename = "createTime", alias = "create_time")]
    _create_time: Option<IgnoredAny>,
    #[serde(rename = "updateTime", alias = "update_time")]
    _update_time: Option<IgnoredAny>,
}

impl AspectInput {
    /// An aspect with this data.
    pub fn new(json: &str) -> Self {
        Self { data: Some(AspectData::stored(json)), ..Self::default() }
    }

    /// Whether it is only a key, as in a view that leaves data out.
    pub fn is_bare(&self) -> bool {
        self.data.is_none()
    }

    /// Its data, not yet checked. Protobuf's JSON leaves out data that is empty.
    pub fn json(&self) -> &str {
        self.data.as_ref().map_or("{}", AspectData::as_str)
    }
}

/// A link to write.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an entry link")]
pub struct LinkInput {
    /// Its full name. Without one, it gets a name in the group of its first end.
    #[serde(default, deserialize_with = "unless_empty")]
    pub name: Option<LinkName>,
    /// Its type.
    #[serde(alias = "entry_link_type")]
    pub entry_link_type: TypeName,
    /// Its ends, of which there must be two.
    #[serde(alias = "entry_references")]
    pub entry_references: Vec<EntryReference>,
    /// Its aspects, not yet checked.
    #[serde(default, deserialize_with = "aspects")]
    pub aspects: BTreeMap<AspectKey, AspectInput>,
    #[serde(rename = "createTime", alias = "create_time")]
    _create_time: Option<IgnoredAny>,
    #[serde(rename = "updateTime", alias = "update_time")]
    _update_time: Option<IgnoredAny>,
}

impl LinkInput {
    /// A link with no name and no aspects.
    pub fn new(entry_link_type: TypeName, ends: [EntryReference; 2]) -> Self {
        Self {
            name: None,
            entry_link_type,
            entry_references: ends.into(),
            aspects: BTreeMap::new(),
            _create_time: None,
            _update_time: None,
        }
    }
}

/// Which fields of an entry an update writes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Mask {
    /// Those that it gives.
    #[default]
    Given,
    /// All: one that it does not give is emptied.
    All,
    /// These, likewise. Each is in lower case, without underscores.
    Paths(Vec<String>),
}

/// An import line's `updateMask`, in any of its spellings.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected paths with commas between, or a list of them")]
pub enum MaskInput {
    /// Paths with commas between.
    Text(String),
    /// A list of paths.
    List(Vec<String>),
    /// Protobuf's message.
    Message {
        /// A list of paths.
        paths: Vec<String>,
    },
}

impl MaskInput {
    /// The mask of a line that has this `updateMask`, or none.
    pub fn read(given: Option<&Self>) -> Result<Mask, Invalid> {
        let paths = match given {
            None => &[],
            Some(Self::Text(text)) => std::slice::from_ref(text),
            Some(Self::List(paths) | Self::Message { paths }) => &paths[..],
        };
        Mask::new(paths.iter().map(String::as_str)).map_err(|error| error.within("updateMask"))
    }
}

const MASK_PATHS: [&str; 15] = [
    "aspects",
    "fully_qualified_name",
    "entry_source",
    "entry_source.resource",
    "entry_source.system",
    "entry_source.platform",
    "entry_source.display_name",
    "entry_source.description",
    "entry_source.labels",
    "entry_source.ancestors",
    "entry_source.create_time",
    "entry_source.update_time",
    "name",
    "entry_type",
    "parent_entry",
];

impl Mask {
    /// Reads the paths of a field mask, each of which may be several with commas between.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a str>) -> Result<Self, Invalid> {
        let plain = |path: &str| path.replace('_', "").to_lowercase();
        let mut known = Vec::new();
        for path in paths
            .into_iter()
            .flat_map(|paths| paths.split(','))
            .map(str::trim)
            .filter(|path| !path.is_empty())
        {
            match path {
                "*" => return Ok(Self::All),
                _ if MASK_PATHS.iter().any(|one| plain(one) == plain(path)) => {
                    known.push(plain(path))
                }
                _ => return Err(Invalid::unknown("path", path, MASK_PATHS.into_iter())),
            }
        }
        Ok(if known.is_empty() { Self::Given } else { Self::Paths(known) })
    }

    /// Whether aspects are written.
    pub fn has_aspects(&self) -> bool {
        self.writes("aspects", true)
    }

    fn writes(&self, path: &str, given: bool) -> bool {
        match self {
            Self::Given => given,
            Self::All => true,
            Self::Paths(paths) => {
                paths.iter().any(|one| one == path || path.split('.').next() == Some(one))
            }
        }
    }

    /// Writes an input's own fields over an entry's.
    pub fn apply(
        &self,
        input: &EntryInput,
        fully_qualified_name: &mut String,
        source: &mut EntrySource,
    ) {
        fn write<T: Default>(mask: &Mask, path: &str, given: Option<T>, stored: &mut T) {
            if mask.writes(path, given.is_some()) {
                *stored = given.unwrap_or_default();
            }
        }
        write(self, "fullyqualifiedname", input.fully_qualified_name.clone(), fully_qualified_name);
        let given = input.entry_source.clone().unwrap_or_default();
        write(self, "entrysource.resource", given.resource, &mut source.resource);
        write(self, "entrysource.system", given.system, &mut source.system);
        write(self, "entrysource.platform", given.platform, &mut source.platform);
        write(self, "entrysource.displayname", given.display_name, &mut source.display_name);
        write(self, "entrysource.description", given.description, &mut source.description);
        write(self, "entrysource.labels", given.labels, &mut source.labels);
        write(self, "entrysource.ancestors", given.ancestors, &mut source.ancestors);
        write(self, "entrysource.createtime", given.create_time.map(Some), &mut source.create_time);
        write(self, "entrysource.updatetime", given.update_time.map(Some), &mut source.update_time);
    }
}

/// One of Dataplex's `aspectKeys`: `TYPE`, `TYPE@path`, `TYPE@*` or `*@path`.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub struct KeyPattern {
    /// The type, or `None` for any.
    pub aspect_type: Option<TypeName>,
    path: Option<ColumnPath>,
}

impl KeyPattern {
    /// Whether it names this aspect. `TYPE@*` names the entry's own too.
    pub fn matches(&self, key: &AspectKey) -> bool {
        self.aspect_type.as_ref().is_none_or(|name| *name == key.aspect_type)
            && self.path.as_ref().is_none_or(|path| *path == key.path)
    }
}

impl From<String> for KeyPattern {
    fn from(text: String) -> Self {
        let (aspect_type, path) = text.split_once('@').unwrap_or((&text, ""));
        Self {
            aspect_type: (aspect_type != "*").then(|| aspect_type.into()),
            path: (path != "*").then(|| ColumnPath::from_dataplex(path)),
        }
    }
}

impl From<&AspectKey> for KeyPattern {
    fn from(key: &AspectKey) -> Self {
        Self { aspect_type: Some(key.aspect_type.clone()), path: Some(key.path.clone()) }
    }
}

/// Protobuf's JSON has an empty string for a name that is not set.
fn unless_empty<'de, D: Deserializer<'de>, T: TryFrom<String, Error: std::fmt::Display>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let text = Option::<String>::deserialize(from)?.filter(|text| !text.is_empty());
    text.map(T::try_from).transpose().map_err(serde::de::Error::custom)
}

/// Two spellings of one key must not let one aspect replace the other unseen.
fn aspects<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<AspectKey, AspectInput>, D::Error> {
    struct Distinct;
    impl<'de> serde::de::Visitor<'de> for Distinct {
        type Value = BTreeMap<AspectKey, AspectInput>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object of aspects by their keys")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(BTreeMap::new())
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(
            self,
            mut map: A,
        ) -> Result<Self::Value, A::Error> {
            let mut all = BTreeMap::new();
            while let Some((key, aspect)) = map.next_entry::<AspectKey, _>()? {
                if all.insert(key.clone(), aspect).is_some() {
                    let why = format!(
                        "the aspect `{}` is given twice; there is one for a type and a path",
                        key.short()
                    );
                    return Err(serde::de::Error::custom(why));
                }
            }
            Ok(all)
        }
    }
    from.deserialize_any(Distinct)
}
