//! The rules by which people make, change and delete links.

use tributary_model::{
    AspectInput, AspectKey, Claim, ColumnPath, EntryReference, Invalid, LinkInput, LinkName,
    ReferenceType, TypeName, Writer,
};

use super::Draft;
use super::patch::Presence;
use crate::access::permission::Verb;
use crate::data::key::GroupKey;
use crate::data::link::{Link, LinkKey, PersonalPart};
use crate::error::{Error, Result};
use crate::store::Store;

impl Draft<'_> {
    /// Makes a link, or replaces people's aspects on one.
    pub(crate) fn write_link(
        &mut self,
        store: &Store,
        input: &LinkInput,
        presence: Presence,
    ) -> Result<LinkKey> {
        let types = self.types;
        types.link(&input.entry_link_type)?.refuse_if_derived()?;
        let given = self.load_link(store, input)?;
        let (key, flipped) = self.stored_key(given.clone());
        for (end, _) in &given.ends {
            if !self.head(*end).is_some_and(|head| head.is_live()) {
                return Err(Error::NotFound(format!(
                    "both ends must exist, but there is no live entry {}",
                    self.name(*end).dotted()
                )));
            }
        }
        let stored = self.link(&key).clone();
        let exists = stored.visible.is_some() || stored.is_affirmed(&key);
        let derived = key.derived_name(&self.end_names(&key));
        let current = self.link_name(&key, &stored);
        let has_other_name = input.name.as_ref().is_some_and(|name| *name != current);
        if exists && (presence == Presence::New || has_other_name) {
            let named = if self.author.rights.sees_group(&current.group) {
                format!(": {current}")
            } else {
                String::new()
            };
            return Err(Error::AlreadyExists(format!(
                "a link of that type between these ends already exists{named}"
            )));
        }
        if !exists && presence == Presence::Existing {
            return Err(Error::NotFound("there is no such link".into()));
        }
        let name = input.name.clone().unwrap_or(current);
        if exists {
            self.require_link_permission(Verb::Update, &key)?;
        } else {
            self.author.rights.require_on_link(
                Verb::Create,
                &name.group,
                &self.end_names(&key).each_ref(),
            )?;
        }
        if let Some(key) = input.aspects.keys().find(|key| !key.path.is_entry()) {
            return Err(Error::invalid(format!(
                "aspect `{}`: an aspect on a link has no path",
                key.short()
            )));
        }
        let link_type = types.link_for(name.group.home(), &key.link_type)?;
        let aspects =
            input.aspects.iter().map(|(key, aspect)| (key.aspect_type.clone(), aspect.json()));
        let aspects = link_type.check_aspects(types, name.group.home(), aspects)?;
        if !stored.is_claimed_by(Writer::Person) && stored.visible.as_ref() == Some(&aspects) {
            return Ok(key);
        }
        self.with_ends(&given, |ends| link_type.check_ends(ends)).transpose()?;
        let name =
            (name != derived).then(|| self.require_free_name(store, &key, name)).transpose()?;
        if let Some(data) = aspects.get(&key.link_type).filter(|_| key.link_type.is("schema-join"))
        {
            let mut claims = self.join_claims(&key);
            self.with_ends(&key, |ends| claims.write(ends, data, flipped.into(), name.is_some()))
                .transpose()?;
            self.set_join_claims(store, &key, claims)?;

            let link = self.link(&key);
            link.name = name;
            link.trails = Default::default();
        } else {
            let claims = vec![Claim::new(Writer::Person, flipped.into(), aspects)];
            self.link(&key).set_personal(PersonalPart { claims, name, ..PersonalPart::default() });
        }
        Ok(key)
    }

    /// Completes a partial update of a link with the aspects that it must keep: those that people
    /// wrote, and the required ones.
    pub(crate) fn fill_link(&mut self, store: &Store, input: &mut LinkInput) -> Result<()> {
        let given = self.load_link(store, input)?;
        let required = &self.types.link(&given.link_type)?.required_aspects;
        let (key, _) = self.stored_key(given);
        let link = self.link(&key);
        let is_kept = |name: &TypeName| {
            required.contains(name)
                || link
                    .claims
                    .iter()
                    .any(|claim| claim.writer == Writer::Person && claim.aspects.contains_key(name))
        };
        for (name, data) in link.visible.iter().flatten().filter(|(name, _)| is_kept(name)) {
            input
                .aspects
                .entry(AspectKey::of(name))
                .or_insert_with(|| AspectInput::new(data.as_str()));
        }
        Ok(())
    }

    /// Removes people's claim on a link, even a hidden one.
    pub(crate) fn delete_link(&mut self, store: &Store, input: &LinkInput) -> Result<LinkKey> {
        let given = self.load_link(store, input)?;
        let (key, _) = self.stored_key(given);
        self.require_link_permission(Verb::Delete, &key)?;
        match self.release_link(&key) {
            true => Ok(key),
            false if !self.link(&key).is_claimed_by(Writer::Source) => {
                Err(Error::NotFound("there is no such link".into()))
            }
            false => Err(Error::invalid(
                "its source or the configuration declares it, and only a person's link can be removed",
            )),
        }
    }

    /// Refuses, unless the author may do this to a loaded link in the group that stores it.
    pub(super) fn require_link_permission(&mut self, verb: Verb, key: &LinkKey) -> Result<()> {
        let link = self.link(key).clone();
        let group = self.link_name(key, &link).group;
        let ends = self.end_names(key);
        let rights = &self.author.rights;
        if !rights.sees_group(&group) && ends.iter().all(|end| end.group != group) {
            return Err(Error::NotFound("there is no such link".into()));
        }
        rights.require_on_link(verb, &group, &ends.each_ref())
    }

    /// Takes people's part of a loaded link away, and the joins that insights found. Says whether
    /// it had any.
    pub(crate) fn release_link(&mut self, key: &LinkKey) -> bool {
        let joins = key.link_type.is("schema-join").then(|| self.join_claims(key));
        let link = self.link(key);
        let personal = link.take_personal();
        let Some(mut joins) = joins else { return !personal.claims.is_empty() };
        let had_any = joins.delete();
        link.claims = joins.into_claims();
        // Rejections stay, and still go back with a name that returns.
        link.trails =
            if link.is_claimed_by(Writer::Person) { personal.trails } else { Default::default() };
        had_any
    }

    /// Loads a link's ends and all links between them. The key has the source first.
    pub(super) fn load_link(&mut self, store: &Store, input: &LinkInput) -> Result<LinkKey> {
        let directed = self.types.link(&input.entry_link_type)?.directed;
        let [first, second] = in_order(&input.entry_references, directed)
            .map_err(|error| error.within("entryReferences"))?;
        let mut end = |reference: &EntryReference| {
            Ok::<_, Error>((
                self.load_head_or_await(store, &reference.name)?,
                ColumnPath::from_dataplex(&reference.path),
            ))
        };
        let ends = [end(first)?, end(second)?];
        self.load_between(store, ends[0].0, ends[1].0)?;
        Ok(LinkKey { ends, link_type: input.entry_link_type.clone() })
    }

    /// The stored form of a name for the link `key`. Refuses a name that another link has.
    pub(super) fn require_free_name(
        &self,
        store: &Store,
        key: &LinkKey,
        name: LinkName,
    ) -> Result<(GroupKey, String)> {
        let group = self.group(&name.group)?;
        let wanted = (group, name.id.clone());
        let in_draft =
            self.links.iter().find(|(_, edit)| edit.after.name.as_ref() == Some(&wanted));
        // A stored link that the draft has loaded may have given the name up.
        let in_store =
            store.link_named(group, &name.id)?.filter(|other| !self.links.contains_key(other));
        match in_draft.map(|(other, _)| other).or(in_store.as_ref()) {
            Some(other) if other != key => Err(Error::AlreadyExists(format!(
                "a link with other ends, or of another type, is already named {name}"
            ))),
            _ => Ok(wanted),
        }
    }

    pub(super) fn link_name(&self, key: &LinkKey, link: &Link) -> LinkName {
        match &link.name {
            Some((group, id)) => LinkName { group: self.groups[group].clone(), id: id.clone() },
            None => key.derived_name(&self.end_names(key)),
        }
    }
}

fn in_order(
    references: &[EntryReference],
    directed: bool,
) -> std::result::Result<[&EntryReference; 2], Invalid> {
    use ReferenceType::{Source, Target, Unspecified};
    let [first, second] = references else {
        return Err(Invalid::new(format!("a link has exactly two ends, not {}", references.len())));
    };
    match (directed, first.end, second.end) {
        (true, Source, Target) | (false, Unspecified, Unspecified) => Ok([first, second]),
        (true, Target, Source) => Ok([second, first]),
        (true, ..) => Err(Invalid::new(
            "its type is directed, so one end must be the SOURCE and the other the TARGET",
        )),
        (false, ..) => {
            Err(Invalid::new("its type is not directed, so both ends must be UNSPECIFIED"))
        }
    }
}
