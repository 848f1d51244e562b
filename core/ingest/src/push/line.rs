//! The lines of a push: Dataplex's import lines, and what a connector can say besides.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tributary_model::{
    Address, AspectInput, ColumnPath, EntryId, EntryInput, EntryName, EntrySource, Finding,
    GroupName, Invalid, LinkTarget, Mark, Mask, MaskInput, ReferenceType, ReportedAspect,
    ReportedEntry, ReportedLink, SourceInput, Status, Subject, read_json,
};

use super::patch::Patch;

pub(super) enum PushItem {
    /// Its links are `Unchanged`, unless its line gives them.
    Entry(Box<ReportedEntry>),
    Patch(Box<Patch>),
    Link(Declared),
    Mark(Mark),
    Complete,
}

impl PushItem {
    /// The id of the entry that it gives or patches.
    pub(super) fn entry_id(&self) -> Option<&EntryId> {
        match self {
            Self::Entry(entry) => Some(&entry.id),
            Self::Patch(patch) => Some(&patch.given.id),
            _ => None,
        }
    }
}

/// A link, and the entry that declares it.
pub(super) struct Declared(pub(super) EntryId, pub(super) ReportedLink);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
struct PushLine {
    entry: Option<PushedEntry>,
    #[serde(alias = "stable_id")]
    stable_id: Option<String>,
    #[serde(alias = "entry_links")]
    entry_links: Option<Vec<PushedLink>>,
    #[serde(alias = "entry_link")]
    entry_link: Option<PushedLink>,
    listed: Option<String>,
    gone: Option<String>,
    unchanged: Option<String>,
    unreadable: Option<String>,
    reason: Option<String>,
    complete: Option<bool>,
    #[serde(alias = "update_mask")]
    update_mask: Option<MaskInput>,
    #[serde(alias = "aspect_keys")]
    aspect_keys: Option<Vec<String>>,
}

type Aspects = Option<BTreeMap<String, AspectInput>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an entry")]
struct PushedEntry {
    name: String,
    /// A line that only updates an entry may leave it out.
    #[serde(alias = "entry_type")]
    entry_type: Option<String>,
    #[serde(alias = "parent_entry")]
    parent_entry: Option<String>,
    #[serde(alias = "fully_qualified_name")]
    fully_qualified_name: Option<String>,
    #[serde(alias = "entry_source")]
    entry_source: Option<SourceInput>,
    aspects: Aspects,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an entry link")]
struct PushedLink {
    /// A source's link is named for its ends.
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(alias = "entry_link_type")]
    entry_link_type: String,
    #[serde(alias = "entry_references")]
    entry_references: [End; 2],
    aspects: Aspects,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `name`")]
struct End {
    name: String,
    path: Option<String>,
    #[serde(rename = "type")]
    end: Option<ReferenceType>,
}

pub(super) fn read(text: &str, group: &GroupName) -> Result<Vec<PushItem>, Invalid> {
    if !text.starts_with('{') || text == "{" {
        return Err(Invalid::new(
            "expected JSON Lines: one whole object on each line, such as {\"entry\": …}",
        ));
    }
    let line: PushLine = read_json(text)?;
    if line.entry.is_none() && (line.stable_id.is_some() || line.entry_links.is_some()) {
        return Err(Invalid::new("`stableId` and `entryLinks` stand beside an `entry`"));
    }
    let mut items = Vec::new();
    if let Some(entry) = line.entry {
        let mask = MaskInput::read(line.update_mask.as_ref())?;
        let aspect_keys = line.aspect_keys.unwrap_or_default();
        let is_whole = mask == Mask::Given && aspect_keys.is_empty();
        if is_whole && entry.entry_type.is_none() {
            return Err(Invalid::new("entry: missing field `entryType`"));
        }
        let fields = (!is_whole).then(|| entry.fields(group));
        let given = entry.report(group, line.stable_id, line.entry_links);
        let given = given.map_err(|error| error.within("entry"))?;
        items.push(match fields {
            Some(fields) => PushItem::Patch(Box::new(Patch { given, fields, mask, aspect_keys })),
            None => PushItem::Entry(Box::new(given)),
        });
    }
    if let Some(link) = line.entry_link {
        items
            .push(PushItem::Link(link.declared(group).map_err(|error| error.within("entryLink"))?));
    }
    let why = line.reason.unwrap_or_else(|| "the push gave no reason".into());
    for (name, status) in [
        (line.gone, Status::Gone),
        (line.unchanged, Status::Unchanged),
        (line.unreadable, Status::Unreadable(why)),
    ] {
        if let Some(name) = name {
            items.push(PushItem::Mark(Mark { subject: Subject::Entry(id(&name, group)?), status }));
        }
    }
    if let Some(name) = line.listed {
        let parent = (!name.is_empty()).then(|| id(&name, group)).transpose()?;
        let subject = Subject::Scope { parent, entry_types: Vec::new() };
        items.push(PushItem::Mark(Mark { subject, status: Status::Gone }));
    }
    items.extend((line.complete == Some(true)).then_some(PushItem::Complete));
    if items.is_empty() && line.complete.is_none() {
        return Err(Invalid::new(
            "a line holds `entry`, `entryLink`, `listed`, `gone`, `unchanged`, `unreadable` or `complete`",
        ));
    }
    Ok(items)
}

/// Takes an id, or a full name in the source's group.
fn id(name: &str, group: &GroupName) -> Result<EntryId, Invalid> {
    match name.parse::<EntryName>() {
        Ok(full) if full.group == *group => EntryId::typed_path(full.id.to_string()),
        Ok(full) => Err(Invalid::new(format!(
            "the name is in {}, and this source writes only to {group}; give just the id",
            full.group
        ))),
        Err(_) => EntryId::typed_path(name.into()),
    }
}

impl PushedEntry {
    fn fields(&self, group: &GroupName) -> EntryInput {
        let name = EntryName { group: group.clone(), id: EntryId::opaque(self.name.clone()) };
        let mut fields = EntryInput::from(name);
        fields.fully_qualified_name.clone_from(&self.fully_qualified_name);
        fields.entry_source.clone_from(&self.entry_source);
        fields
    }

    fn report(
        self,
        group: &GroupName,
        stable_id: Option<String>,
        links: Option<Vec<PushedLink>>,
    ) -> Result<ReportedEntry, Invalid> {
        let own = id(&self.name, group)?;
        let parent = self.parent_entry.filter(|name| !name.is_empty());
        if parent
            .map(|name| id(&name, group))
            .transpose()?
            .is_some_and(|id| Some(id) != own.parent())
        {
            return Err(Invalid::new("its `parentEntry` is not the one that its id starts with"));
        }
        let declared = |link: PushedLink| match link.declared(group)? {
            Declared(from, link) if from == own => Ok(link),
            _ => Err(Invalid::new("each of its `entryLinks` must start from it")),
        };
        let links = links.map(|all| all.into_iter().map(declared).collect()).transpose()?;
        let aspect = |(key, aspect): (String, AspectInput)| {
            let (aspect_type, path) = key.split_once('@').unwrap_or((&key, ""));
            ReportedAspect {
                aspect_type: aspect_type.into(),
                path: ColumnPath::from_dataplex(path),
                data: Finding::Present(aspect.json().into()),
            }
        };
        let given = self.entry_source.unwrap_or_default();
        Ok(ReportedEntry {
            id: own,
            entry_type: self.entry_type.unwrap_or_default(),
            stable_id: stable_id.filter(|id| !id.is_empty()),
            fully_qualified_name: self.fully_qualified_name.unwrap_or_default(),
            source: EntrySource {
                resource: given.resource.unwrap_or_default(),
                system: given.system.unwrap_or_default(),
                platform: given.platform.unwrap_or_default(),
                display_name: given.display_name.unwrap_or_default(),
                description: given.description.unwrap_or_default(),
                labels: given.labels.unwrap_or_default(),
                ancestors: given.ancestors.unwrap_or_default(),
                create_time: given.create_time,
                update_time: given.update_time,
            },
            aspects: self.aspects.into_iter().flatten().map(aspect).collect(),
            links: links.map_or(Finding::Unchanged, Finding::Present),
        })
    }
}

impl PushedLink {
    fn declared(self, group: &GroupName) -> Result<Declared, Invalid> {
        let mut ends = self.entry_references;
        if ends[0].end == Some(ReferenceType::Target) || ends[1].end == Some(ReferenceType::Source)
        {
            ends.reverse();
        }
        let [path, target_path] =
            ends.each_ref().map(|end| ColumnPath::from_dataplex(end.path.as_deref().unwrap_or("")));
        let aspects = self.aspects.into_iter().flatten();
        let link = ReportedLink {
            link_type: self.entry_link_type,
            path,
            target: LinkTarget::read(ends[1].name.clone(), |name| id(&name, group))?,
            target_path,
            aspects: aspects.map(|(name, aspect)| (name, aspect.json().into())).collect(),
        };
        if Address::is_meant_by(&ends[0].name) {
            return Err(Invalid::new(
                "only a link's target can be an address; it must start from one of the source's entries",
            ));
        }
        Ok(Declared(id(&ends[0].name, group)?, link))
    }
}
