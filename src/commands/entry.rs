//! `entry` and `aspect`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::Presence;
use tributary_model::{
    AspectData, AspectKey, EntryId, EntryInput, EntryName, Selector, SourceInput, Target, TypeKind,
    Writer,
};
use tributary_service::Service;

use super::arguments;
use super::inputs::Inputs;
use crate::cli::{Aspect, Entry, EntryFields};
use crate::exit::Usage;
use crate::render::Out;
use crate::render::text::counted;

pub(super) fn run(
    service: &Service,
    inputs: &Inputs,
    command: &Entry,
    out: &mut Out,
) -> Result<()> {
    match command {
        Entry::Add { name, entry_type, parent, fields } => {
            let mut entry = EntryInput::from(new_name(service, name)?);
            let home = entry.name.group.home();
            entry.entry_type = Some(service.type_name(TypeKind::Entry, entry_type, home)?);
            entry.parent_entry = match parent {
                None => None,
                // By its full name, it need not exist yet.
                Some(Selector { target: Target::Entry(name), .. }) => Some(name.clone()),
                Some(parent) => Some(service.find_whole_entry(parent)?),
            };
            write(service, inputs, entry, fields, Presence::New, out)
        }
        Entry::Update { entry, fields } => {
            let name = service.find_whole_entry(entry)?;
            write(service, inputs, name.into(), fields, Presence::Existing, out)
        }
        Entry::Rm { entry } => delete(service, entry, out),
    }
}

fn new_name(service: &Service, text: &str) -> Result<EntryName> {
    if text.starts_with("projects/") && text.contains("/entryGroups/") {
        return Ok(text.parse()?);
    }
    let Some((group, id)) = text.split_once(['/', '.']) else {
        return Err(
            Usage(format!("a new entry is named GROUP/ID, and `{text}` has no group")).into()
        );
    };
    Ok(EntryName { group: service.find_group(group)?, id: EntryId::opaque(id.into()) })
}

fn write(
    service: &Service,
    inputs: &Inputs,
    mut entry: EntryInput,
    fields: &EntryFields,
    presence: Presence,
    out: &mut Out,
) -> Result<()> {
    let name = entry.name.clone();
    entry.aspects = arguments::aspects(service, inputs, name.group.home(), &fields.aspects)?;
    entry.fully_qualified_name.clone_from(&fields.fqn);
    entry.entry_source = Some(SourceInput {
        display_name: fields.about.display_name.clone(),
        description: fields.about.description.clone(),

        system: fields.system.clone(),
        platform: fields.platform.clone(),
        resource: fields.resource.clone(),
        ..SourceInput::default()
    });
    let changed = service.write_labelled_entry(entry.into(), &fields.about.labels, presence)?;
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

pub(super) fn delete(service: &Service, selector: &Selector, out: &mut Out) -> Result<()> {
    let name = service.find_whole_entry(selector)?;
    let links = service.delete_entry(&name)?;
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

/// The other entry of the same table that has the person's value which an entry shows.
fn other_holder(service: &Service, name: &EntryName, key: &AspectKey) -> Option<EntryName> {
    let layers = service.read().ok()?.details(name).ok()?.layers;
    let shown =
        layers.into_iter().find(|layer| layer.key == *key && layer.writer == Writer::Person);
    shown?.from.map(|holder| *holder)
}

pub(super) fn aspect(
    service: &Service,
    inputs: &Inputs,
    command: &Aspect,
    out: &mut Out,
) -> Result<()> {
    let (Aspect::Set { entry, aspect_type, .. } | Aspect::Rm { entry, aspect_type }) = command;
    let (name, path) = service.find_entry(entry)?;
    let key = AspectKey {
        aspect_type: service.type_name(TypeKind::Aspect, aspect_type, name.group.home())?,
        path,
    };
    let (changed, line) = match command {
        Aspect::Set { data, .. } => {
            let mut entry = EntryInput::from(name.clone());
            let data = arguments::aspect_data(inputs, data)?;
            let given = AspectData::stored(data.json());
            let is_cleared =
                service.read()?.types().aspect(&key.aspect_type)?.is_cleared_by(&given);
            let verb = if is_cleared { "Cleared" } else { "Set" };
            entry.aspects.insert(key.clone(), data);
            let changed = service.write_entry(entry.into(), Presence::Existing)?;
            let holder = other_holder(service, &name, &key).map(|it| {
                format!(" It is stored on {}, where the earlier value was.", it.dotted())
            });
            (
                changed,
                format!(
                    "{verb} {} on {}.{}",
                    key.short(),
                    name.dotted(),
                    holder.unwrap_or_default()
                ),
            )
        }
        Aspect::Rm { .. } => (
            service.remove_aspect(&name, &key)?,
            format!("Removed {} from {}.", key.short(), name.dotted()),
        ),
    };

    Ok(out.either(&json!({ "entry": name, "aspect": key, "changed": changed }), line)?)
}
