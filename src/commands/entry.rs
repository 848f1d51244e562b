//! `entry` and `aspect`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Presence, Reader};
use tributary_model::{
    AspectData, AspectKey, EntryId, EntryInput, EntryName, Selector, SourceInput, Target, TypeKind,
};

use super::{Opened, arguments};
use crate::cli::{Aspect, Entry, EntryFields};
use crate::exit::Usage;
use crate::render::Out;
use crate::render::text::counted;

pub(super) fn run(opened: &Opened, command: &Entry, out: &mut Out) -> Result<()> {
    match command {
        Entry::Add { name, entry_type, parent, fields } => {
            let (reader, mut entry) =
                (opened.catalog.read()?, EntryInput::from(new_name(opened, name)?));
            entry.entry_type = Some(opened.type_name(
                &reader,
                TypeKind::Entry,
                entry_type,
                entry.name.group.home(),
            )?);
            entry.parent_entry = match parent {
                None => None,
                // By its full name, it need not exist yet.
                Some(Selector { target: Target::Entry(name), .. }) => Some(name.clone()),
                Some(parent) => Some(opened.find_whole_entry(parent)?.1),
            };
            write(opened, &reader, entry, fields, Presence::New, out)
        }
        Entry::Update { entry, fields } => {
            let (reader, name) = opened.find_whole_entry(entry)?;
            write(opened, &reader, name.into(), fields, Presence::Existing, out)
        }
        Entry::Rm { entry } => delete(opened, entry, out),
    }
}

fn new_name(opened: &Opened, text: &str) -> Result<EntryName> {
    if text.starts_with("projects/") && text.contains("/entryGroups/") {
        return Ok(text.parse()?);
    }
    let Some((group, id)) = text.split_once(['/', '.']) else {
        return Err(
            Usage(format!("a new entry is named GROUP/ID, and `{text}` has no group")).into()
        );
    };
    Ok(EntryName { group: opened.find_group(group)?, id: EntryId::opaque(id.into()) })
}

fn write(
    opened: &Opened,
    reader: &Reader,
    mut entry: EntryInput,
    fields: &EntryFields,
    presence: Presence,
    out: &mut Out,
) -> Result<()> {
    let name = entry.name.clone();
    let stored = (presence == Presence::Existing).then(|| reader.entry(&name)).transpose()?;
    entry.aspects = arguments::aspects(opened, reader, name.group.home(), &fields.aspects)?;
    entry.fully_qualified_name.clone_from(&fields.fqn);
    entry.entry_source = Some(SourceInput {
        display_name: fields.about.display_name.clone(),
        description: fields.about.description.clone(),
        labels: arguments::labels(
            &fields.about,
            stored.map(|entry| entry.entry_source.labels).unwrap_or_default(),
        ),
        system: fields.system.clone(),
        platform: fields.platform.clone(),
        resource: fields.resource.clone(),
        ..SourceInput::default()
    });
    let changed = opened.catalog.write_entry(&opened.user, entry.into(), presence)?;
    Ok(out.either(
        &json!({ "entry": name, "changed": changed }),
        written(&name.dotted(), presence, changed),
    )?)
}

/// What to say of a write.
pub(super) fn written(subject: &str, presence: Presence, changed: bool) -> String {
    match presence {
        Presence::New => format!("Added {subject}."),
        _ if changed => format!("Updated {subject}."),
        _ => format!("Nothing changed in {subject}."),
    }
}

pub(super) fn delete(opened: &Opened, selector: &Selector, out: &mut Out) -> Result<()> {
    let (_, name) = opened.find_whole_entry(selector)?;
    let links = opened.catalog.delete_entry(&opened.user, &name)?;
    let also = if links == 0 {
        String::new()
    } else {
        format!(" and {}", counted(links as u64, "link", "links"))
    };
    Ok(out.either(
        &json!({ "entry": name, "deletedLinks": links }),
        format!("Deleted {}{also}.", name.dotted()),
    )?)
}

pub(super) fn aspect(opened: &Opened, command: &Aspect, out: &mut Out) -> Result<()> {
    let (Aspect::Set { entry, aspect_type, .. } | Aspect::Rm { entry, aspect_type }) = command;
    let (reader, name, path) = opened.find_entry(entry)?;
    let key = AspectKey {
        aspect_type: opened.type_name(&reader, TypeKind::Aspect, aspect_type, name.group.home())?,
        path,
    };
    let (changed, line) = match command {
        Aspect::Set { data, .. } => {
            let mut entry = EntryInput::from(name.clone());
            let data = arguments::aspect_data(opened, data)?;
            let aspect_type = reader.types().aspect(&key.aspect_type)?;
            let is_cleared = aspect_type.is_cleared_by(&AspectData::stored(data.json()));
            let verb = if is_cleared { "Cleared" } else { "Set" };
            entry.aspects.insert(key.clone(), data);
            (
                opened.catalog.write_entry(&opened.user, entry.into(), Presence::Existing)?,
                format!("{verb} {} on {}.", key.short(), name.dotted()),
            )
        }
        Aspect::Rm { .. } => (
            opened.catalog.remove_aspect(&opened.user, &name, &key)?,
            format!("Removed {} from {}.", key.short(), name.dotted()),
        ),
    };
    if key.bears_on_insights() {
        super::insights::follow(opened, &name.group, out);
    }
    Ok(out.either(&json!({ "entry": name, "aspect": key, "changed": changed }), line)?)
}
