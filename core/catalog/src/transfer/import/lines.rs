//! What a line of an import holds.

use serde::Deserialize;
use serde::de::IgnoredAny;
use tributary_model::{
    AspectType, Claim, Definition, EntryGroup, EntryInput, EntryName, EntryType, GlossaryName,
    Invalid, KeyPattern, LinkInput, LinkType, Mask, MaskInput, read_json,
};

use crate::data::definition::Origin;
use crate::data::trail::Step;
use crate::draft::restore::SavedLayer;
use crate::transfer::export::native::SavedAddressing;

/// What a line is of, which decides the pass that takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Definitions,
    Entries,
    Links,
}

impl Pass {
    /// Tells from a line's keys alone.
    pub(super) fn of(text: &str) -> std::result::Result<Self, Invalid> {
        if text.starts_with('[') || text == "{" {
            return Err(Invalid::new(
                "expected JSON Lines: one whole object on each line, such as {\"entry\": …}",
            ));
        }
        let keys: std::collections::BTreeMap<String, Option<IgnoredAny>> = read_json(text)?;
        let pass = |key: &str| match key {
            "formatVersion" | "addressing" | "entryGroup" | "aspectType" | "entryType"
            | "entryLinkType" => Some(Self::Definitions),
            "entry" | "removedEntry" => Some(Self::Entries),
            "entryLink" | "entry_link" | "hiddenLink" => Some(Self::Links),
            _ => None,
        };
        match keys
            .iter()
            .filter(|(_, value)| value.is_some())
            .filter_map(|(key, _)| pass(key))
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only),
            _ => read_json::<ImportLine>(text)
                .and(Err(Invalid::new("a line holds exactly one `entry` or one `entryLink`"))),
        }
    }
}

/// Dataplex's `ImportItem`, and what an export adds to it.
#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an object such as {\"entry\": …}"
)]
pub(super) struct ImportLine {
    pub(super) entry: Option<EntryInput>,
    #[serde(alias = "entry_link")]
    pub(super) entry_link: Option<LinkInput>,
    #[serde(alias = "update_mask")]
    update_mask: Option<MaskInput>,
    #[serde(alias = "aspect_keys")]
    pub(super) aspect_keys: Option<Vec<KeyPattern>>,
    pub(super) format_version: Option<u32>,
    pub(super) addressing: Option<SavedAddressing>,
    entry_group: Option<EntryGroup>,
    aspect_type: Option<Box<AspectType>>,
    entry_type: Option<EntryType>,
    entry_link_type: Option<LinkType>,
    pub(super) removed_entry: Option<EntryInput>,
    pub(super) hidden_link: Option<LinkInput>,
    #[serde(default)]
    pub(super) origin: Origin,
    pub(super) stable_id: Option<String>,
    pub(super) renamed_to: Option<EntryName>,
    #[serde(default)]
    pub(super) layers: Vec<SavedLayer>,
    #[serde(default)]
    pub(super) claims: Vec<Claim>,
    #[serde(default)]
    pub(super) carried_from: [Vec<Step<EntryName>>; 2],
}

impl ImportLine {
    pub(super) fn read(text: &str) -> std::result::Result<Self, Invalid> {
        let mut line: Self = read_json(text)?;
        let mut names = Vec::new();
        for entry in line.entry.iter_mut().chain(&mut line.removed_entry) {
            names.extend(entry.parent_entry.iter_mut().chain([&mut entry.name]));
        }
        for link in line.entry_link.iter_mut().chain(&mut line.hidden_link) {
            names.extend(link.entry_references.iter_mut().map(|end| &mut end.name));
            if link.entry_link_type.is("reference") {
                link.entry_link_type = "depends-on".into();
            }
        }
        for name in names {
            if let Some(part) = GlossaryName::of_entry(name) {
                *name = part.entry();
            }
        }
        Ok(line)
    }

    pub(super) fn take_definition(&mut self) -> Option<Definition> {
        let group = self.entry_group.take().map(Definition::EntryGroup);
        let aspect = self.aspect_type.take().map(Definition::AspectType);
        group
            .or(aspect)
            .or(self.entry_type.take().map(Definition::EntryType))
            .or(self.entry_link_type.take().map(Definition::EntryLinkType))
    }

    pub(super) fn mask(&self) -> std::result::Result<Mask, Invalid> {
        MaskInput::read(self.update_mask.as_ref())
    }
}
