//! The rules by which the lines of an export are taken back in, with every writer's values.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tributary_model::{
    AspectData, AspectKey, AspectSource, Claim, Columns, EntryId, EntryInput, EntryName,
    EntrySource, Fingerprint, GroupKind, Invalid, LinkInput, Mask, TypeName, Writer, read_json,
    settle_fields,
};

use super::Draft;
use super::aspects::check_size;
use super::glossary::part_of;
use super::patch::Presence;
use crate::data::key::Key;
use crate::data::link::{LinkKey, PersonalPart};
use crate::data::record::{Head, Record, State, StoredLayer};
use crate::data::trail::{Step, Trail};
use crate::error::{Error, Result};
use crate::store::Store;

/// One writer's value, as an export has it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SavedLayer {
    pub(crate) key: AspectKey,
    pub(crate) writer: Writer,
    pub(crate) data: AspectData,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) aspect_source: Option<Box<AspectSource>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) carried_from: Vec<Step<EntryName>>,
}

impl SavedLayer {
    /// Whose an aspect is where an export lists no layers for it.
    pub(crate) fn usual_writer(kind: GroupKind) -> Writer {
        if kind == GroupKind::Custom { Writer::Person } else { Writer::Source }
    }
}

pub(crate) struct SavedEntry {
    pub(crate) entry: EntryInput,
    pub(crate) removed: bool,
    pub(crate) declared: bool,
    pub(crate) stable_id: Option<String>,
    pub(crate) renamed_to: Option<EntryName>,
    pub(crate) layers: Vec<SavedLayer>,
}

pub(crate) struct SavedLink {
    pub(crate) link: LinkInput,
    /// Whether it must show once it is written.
    pub(crate) must_show: bool,
    pub(crate) claims: Vec<Claim>,
    pub(crate) carried_from: [Vec<Step<EntryName>>; 2],
}

impl Draft<'_> {
    /// Writes an entry as it was exported. People's values that the line lacks stay. With
    /// `only_personal`, or over a live entry from a line that has it removed, all else stays too.
    pub(crate) fn restore_entry(
        &mut self,
        store: &Store,
        saved: SavedEntry,
        only_personal: bool,
    ) -> Result<Key> {
        let key = self.open_as(store, &saved.entry.name, Presence::Either)?;
        let stored = self.record(key).head.clone();
        if only_personal && stored.state == State::Awaited {
            return Err(Error::NotFound("there is no such entry".into()));
        }
        let only_personal = only_personal || saved.removed && stored.is_live();
        let Record { head, mut layers } = self.saved_record(store, stored.clone(), saved)?;
        if only_personal {
            layers.retain(StoredLayer::is_personal);
        } else if stored.is_live() && (&head.source, head.parent) != (&stored.source, stored.parent)
        {
            self.refuse_declared(key)?;
            stored.parent.map(|old| self.load_head(store, old)).transpose()?;
        }
        let types = self.types;
        let record = self.record(key);
        let given: BTreeSet<&AspectKey> =
            layers.iter().filter(|one| one.is_personal()).map(|one| &one.layer.key).collect();
        record.layers.retain(|one| {
            if one.is_personal() { !given.contains(&one.layer.key) } else { only_personal }
        });
        record.layers.extend(layers);
        if !only_personal {
            record.head = head;
        }
        record.head.columns = record.schema().map(Columns::of).transpose()?.unwrap_or_default();
        check_size(&record.layers)?;
        types
            .entry(&record.head.entry_type)?
            .check_required(|name| record.layers().any(|layer| layer.key == AspectKey::of(name)))?;
        self.ancestors(store, key)?;
        Ok(key)
    }

    /// What a line says, once that is known to be valid and to agree with itself.
    fn saved_record(&mut self, store: &Store, mut head: Head, saved: SavedEntry) -> Result<Record> {
        let SavedEntry { entry, removed, declared, stable_id, renamed_to, layers } = saved;
        let types = self.types;
        let name = &entry.name;
        let entry_type = types.entry(
            entry.entry_type.as_ref().ok_or_else(|| Error::invalid("it needs an entry type"))?,
        )?;
        let fits = match name.group.kind() {
            GroupKind::Source | GroupKind::Jobs => {
                EntryId::typed_path(name.id.to_string()).map(|_| true)?
            }
            GroupKind::Glossaries => part_of(name)?.kind().entry_type() == entry_type.name,
            GroupKind::Custom => name
                .id
                .check_custom()
                .and_then(|()| types.entry_for(name.group.home(), &entry_type.name))
                .map(|found| !found.restricted)?,
        };
        if !fits {
            return Err(Error::invalid(format!(
                "the entry type `{}` is restricted, and not for this entry",
                entry_type.name.id()
            )));
        }
        if head.state == State::Awaited {
            head.create_time = self.now;
        }
        head.declared = name.group.kind() == GroupKind::Glossaries
            && if head.is_live() { head.declared } else { declared };
        head.state = if removed { State::Removed } else { State::Live };
        head.parent = self.given_parent(store, &entry)?;
        head.successor = renamed_to
            .filter(|_| removed)
            .map(|name| self.load_head_or_await(store, &name))
            .transpose()?;
        head.entry_type = entry_type.name.clone();
        head.stable_id = stable_id;
        // The next sync, or `apply`, must compare it in full.
        head.fingerprint = Fingerprint::default();
        head.source = EntrySource::default();
        Mask::All.apply(&entry, &mut head.fully_qualified_name, &mut head.source);
        settle_fields(&mut head.fully_qualified_name, &mut head.source)?;

        let layered: BTreeSet<AspectKey> = layers.iter().map(|layer| layer.key.clone()).collect();
        let writer = SavedLayer::usual_writer(name.group.kind());
        let plain =
            entry.aspects.iter().filter(|(key, _)| !layered.contains(key)).map(|(key, input)| {
                SavedLayer {
                    key: key.clone(),
                    writer,
                    data: AspectData::stored(input.json()),
                    aspect_source: input.aspect_source.clone(),
                    carried_from: Vec::new(),
                }
            });
        let mut record = Record { head, layers: Vec::new() };
        let mut slots = BTreeSet::new();
        for SavedLayer { key, writer, data, aspect_source, carried_from } in
            layers.into_iter().chain(plain)
        {
            let data = match types.check_aspect(name.group.home(), &key, data.as_str()) {
                Ok(checked) => checked,
                Err(_) if !key.aspect_type.is_system() && !entry.aspects.contains_key(&key) => {
                    dormant(&data)?
                }
                Err(why) => return Err(why.into()),
            };
            if !slots.insert((key.clone(), writer)) {
                return Err(Error::invalid(format!(
                    "layers: one writer has two values of the aspect `{}`",
                    key.short()
                )));
            }
            if key.is_schema() {
                record.head.columns = Columns::of(&data)?;
            }
            record.layers.push(StoredLayer {
                aspect_source,
                trail: self.trail(store, &carried_from)?,
                ..StoredLayer::new(key, writer, data)
            });
        }
        let visible = self.owner(&record.head).visible(record.layers());
        for (key, input) in &entry.aspects {
            let Some(data) = visible.get(key) else {
                record.head.columns.require_for(key)?;
                types.check_curation(&name.group, &entry_type.name, key)?;
                continue;
            };
            if layered.contains(key)
                && types.check_aspect(name.group.home(), key, input.json())? != *data
            {
                return Err(Error::invalid(format!(
                    "the aspect `{}` differs from what the line's `layers` give; change it there too",
                    key.short()
                )));
            }
        }
        Ok(record)
    }

    fn trail(&mut self, store: &Store, steps: &[Step<EntryName>]) -> Result<Trail> {
        let keyed = |step: &Step<EntryName>| match step {
            Step::Entry(name) => self.load_head_or_await(store, name).map(Step::Entry),
            Step::Column(rename) => Ok(Step::Column(rename.clone())),
        };
        steps.iter().map(keyed).collect::<Result<_>>().map(Trail)
    }

    /// Writes a link as it was exported. Claims of other writers or ends stay.
    pub(crate) fn restore_link(&mut self, store: &Store, saved: SavedLink) -> Result<LinkKey> {
        let SavedLink { link, must_show, mut claims, carried_from } = saved;
        let types = self.types;
        let given = self.load_link(store, &link)?;
        let (key, flipped) = self.stored_key(given.clone());
        let derived = given.derived_name(&self.end_names(&given));
        let name = link.name.unwrap_or_else(|| derived.clone());
        let link_type = types.link(&key.link_type)?;
        link_type.check_shape([&given.ends[0].1, &given.ends[1].1], false)?;
        for claim in &mut claims {
            if claim.end > 1 {
                return Err(Error::invalid("claims: `end` is 0 or 1"));
            }
            // Only an aspect of a custom type can lie dormant on a link.
            let shown = |name: &TypeName| {
                name.is_system() || link.aspects.contains_key(&AspectKey::of(name))
            };
            let (checked, waiting): (Vec<_>, Vec<_>) =
                claim.aspects.iter().partition(|(name, _)| shown(name));
            let waiting: Vec<_> = waiting
                .into_iter()
                .map(|(name, data)| Ok((name.clone(), dormant(data)?)))
                .collect::<Result<_>>()?;
            let checked = checked.into_iter().map(|(name, data)| (name.clone(), data.as_str()));
            let mut aspects = link_type
                .check_each_aspect(types, name.group.home(), checked)
                .map_err(|error| error.within("claims"))?;
            aspects.extend(waiting);
            claim.aspects = aspects;
        }
        if must_show {
            let derived = self.with_ends(&given, |ends| {
                link_type.derive(types, name.group.home(), ends, &claims)
            });
            let derived = derived
                .ok_or_else(|| Error::NotFound("both ends must exist, and be live".into()))?;
            if derived.aspects.is_none() {
                return Err(derived
                    .problem
                    .unwrap_or_else(|| Invalid::new("it lacks a required aspect"))
                    .into());
            }
        }
        // These follow from the entries and the sources' settings, which are restored too.
        claims.retain(|claim| !claim.by_address);
        if !claims.is_empty() {
            link_type.refuse_if_derived()?;
        }
        let [first, second] = carried_from;
        let mut all = PersonalPart {
            claims,
            name: None,
            trails: [self.trail(store, &first)?, self.trail(store, &second)?],
        };
        if flipped {
            all.flip();
        }
        let others: Vec<Claim> =
            all.claims.extract_if(.., |claim| claim.writer != Writer::Person).collect();
        if !all.claims.is_empty() {
            all.name =
                (name != derived).then(|| self.require_free_name(store, &key, name)).transpose()?;
            self.link(&key).set_personal(all);
        }
        for claim in others {
            let stored = &mut self.link(&key).claims;
            stored.retain(|old| (old.writer, old.end) != (claim.writer, claim.end));
            stored.push(claim);
        }
        Ok(key)
    }
}

/// A value whose type is gone, or was made anew, is checked again before it shows.
fn dormant(data: &AspectData) -> Result<AspectData> {
    let fields: serde_json::Map<String, serde_json::Value> = read_json(data.as_str())?;
    Ok(AspectData::from(&fields.into()))
}
