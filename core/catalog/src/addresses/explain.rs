//! Why a link by address is unresolved, and the line of configuration that would settle it.

use std::collections::BTreeSet;

use tributary_model::{Address, Described, Describes, SourceName, spelling};

use super::addressed::Addressed;
use super::finder::{Finder, Resolved, Target};
use super::matching::{borrowed, has_address, has_names, is_table_named, place_of};
use crate::data::unresolved::UnresolvedLink;

/// A message names this many of the entries or the settings that there are to choose from.
const CHOICES_NAMED: usize = 5;

/// Why an address has no target, and what to do about it.
struct Explanation {
    reason: String,
    fix: Option<String>,
}

impl Finder<'_> {
    /// `None` for a link that is resolved.
    pub(crate) fn explain(&self, seeker: &Addressed, one: &Resolved<'_>) -> Option<UnresolvedLink> {
        let Explanation { reason, fix } = match (&one.target, &one.link.target) {
            (Target::Found(_), _) => return None,
            (Target::Ambiguous(entries), _) => ambiguous(seeker, entries),
            (Target::AmbiguousServer(sources), _) => ambiguous_server(seeker, sources),
            (Target::Missing, Address::Table(names)) => self.missing_table(seeker, names),
            (Target::Missing, address) => self.missing(seeker, address),
        };
        Some(UnresolvedLink { reason, fix, ..UnresolvedLink::new(&seeker.name, &one.link) })
    }

    /// The live tables of other sources whose names end as a `table:` address does.
    pub(super) fn namesakes(&self, seeker: &Addressed, names: &[String]) -> Vec<&Addressed> {
        let given = borrowed(last_two(names));
        let is_namesake = |table: &&Addressed| {
            let is_describer = table.addresses.iter().any(|own| matches!(own, Address::Table(_)));
            let is_named = spelling(&table.system, &given, last_two(&table.name.names())).is_some();
            table.is_live
                && table.is_table
                && table.group != seeker.group
                && !is_describer
                && is_named
        };
        self.candidates(Address::digest_of_names(names)).filter(is_namesake).collect()
    }

    fn missing(&self, seeker: &Addressed, address: &Address) -> Explanation {
        let reason = "no entry has this address".to_owned();
        let server = match address {
            // These two kinds of name have no server in that place.
            Address::OnServer { system, server, .. } if system != "custom" && system != "job" => {
                server
            }
            _ => return Explanation { reason, fix: None },
        };
        let line = format!("aliases = [{}]", quoted(&server.to_string()));
        let mut having = Vec::new();
        let mut sources = BTreeSet::new();
        for entry in self.candidates(address.digest()) {
            if has_address(entry, self.settings_of(&entry.name.group), address).is_some() {
                having.push(entry);
            } else if entry.is_live
                && entry.addresses.iter().any(|own| has_names(own, address).is_some())
            {
                sources.extend(entry.name.group.source().map(|name| format!("[sources.{name}]")));
            }
        }
        let own = self.settings_of(&seeker.name.group);
        let is_described = |entry: &&&Addressed| {
            entry.name.group.source().is_some_and(|it| own.is_describer_of(&it))
        };
        if let Some(removed) = having.iter().filter(|entry| !entry.is_live).max_by_key(is_described)
        {
            return Explanation {
                reason: format!("{} was removed", removed.name.dotted()),
                fix: None,
            };
        }
        if !having.is_empty() {
            return Explanation {
                reason: "no source that `describes` names has it".into(),
                fix: None,
            };
        }
        let fix = match sources.len() {
            0 if self.is_a_source(server) => None,
            0 => Some(format!(
                "add a source for {server}, or add `{line}` to the source that reaches it by another name"
            )),
            1 => Some(format!("if it is the same server, add `{line}` to {}", choices(sources))),
            _ => Some(format!("add `{line}` to {}, whichever is that server", choices(sources))),
        };
        Explanation { reason, fix }
    }

    fn missing_table(&self, seeker: &Addressed, names: &[String]) -> Explanation {
        let source = seeker.name.group.short();
        let describes = self.settings_of(&seeker.name.group).describes.as_ref();
        let place = describes.and_then(|describes| place_of(describes, names));
        // With a place set, a namesake in another source is as likely a staging copy.
        let is_there = |table: &&Addressed| {
            place.is_none_or(|place| table.name.group.source().as_ref() == Some(&place.source))
        };
        let namesakes = self.namesakes(seeker, names).into_iter().filter(is_there);
        let mut settings: BTreeSet<String> =
            namesakes.filter_map(|table| self.setting_for(describes, names, table)).collect();
        let reason = match place {
            Some(place) if !self.is_stored(&place.source) => {
                format!("`{}` has not been synced yet", place.source)
            }
            Some(place) => format!("`{place}` has no such table"),
            None => "no `describes` says which source has it".into(),
        };
        if place.is_none() && settings.is_empty() {
            settings.insert(match (describes, names.first()) {
                (Some(_), Some(first)) => format!("`describes.{} = \"SOURCE\"`", key(first)),
                _ => "`describes = \"SOURCE\"`".into(),
            });
        }
        let condition =
            if place.is_some() { "if the database has another name there, " } else { "" };
        let fix = (!settings.is_empty())
            .then(|| format!("{condition}set {} in [sources.{source}]", choices(settings)));
        Explanation { reason, fix }
    }

    /// The plainest `describes` under which some names mean this table. `current` is the setting so far.
    fn setting_for(
        &self,
        current: Option<&Describes>,
        names: &[String],
        table: &Addressed,
    ) -> Option<String> {
        let source = table.name.group.source()?;
        let own: Vec<String> = table.name.names().into_iter().map(Into::into).collect();
        let is_by_name = matches!(current, Some(Describes::ByName(_)));
        if !is_by_name && spelling(&table.system, &borrowed(names), &own).is_some() {
            return Some(format!("`describes = \"{source}\"`"));
        }
        let first = names.first()?;
        let settings = self.settings_of(&table.name.group);
        let mut places = (0..own.len())
            .map(|levels| Described { source: source.clone(), within: own[..levels].into() });
        let place = places.find(|place| {
            let describes = Describes::ByName([(first.clone(), place.clone())].into());
            is_table_named(table, settings, &describes, names).is_some()
        })?;
        let item = format!("{} = {}", key(first), quoted(&place.to_string()));
        Some(if is_by_name {
            format!("`describes.{item}`")
        } else {
            format!("`describes = {{ {item} }}`")
        })
    }
}

fn ambiguous(seeker: &Addressed, entries: &[&Addressed]) -> Explanation {
    let names = entries.iter().map(|entry| entry.name.dotted()).collect();
    let others = entries.iter().filter(|entry| entry.group != seeker.group);
    let sources: BTreeSet<_> = others.filter_map(|entry| entry.name.group.source()).collect();
    let settings = sources.iter().map(|source| format!("`describes = \"{source}\"`")).collect();
    let fix = (sources.len() == entries.len() && seeker.name.group.source().is_some())
        .then(|| format!("set {} in [sources.{}]", choices(settings), seeker.name.group.short()));
    Explanation { reason: format!("it is ambiguous, and could be {}", choices(names)), fix }
}

fn ambiguous_server(seeker: &Addressed, sources: &BTreeSet<SourceName>) -> Explanation {
    let each = |spell: fn(&SourceName) -> String| choices(sources.iter().map(spell).collect());
    let servers = each(|source| format!("`{source}`"));
    let settings = each(|source| format!("`describes = \"{source}\"`"));
    Explanation {
        reason: format!(
            "it is ambiguous: it names no port, and could be on the server of {servers}"
        ),
        fix: Some(format!("set {settings} in [sources.{}]", seeker.name.group.short())),
    }
}

fn last_two<T>(names: &[T]) -> &[T] {
    &names[names.len().saturating_sub(2)..]
}

/// `a or b`, or `a or b or 7 more`.
fn choices(all: BTreeSet<String>) -> String {
    let more = all.len().saturating_sub(CHOICES_NAMED);
    let named = all.into_iter().take(CHOICES_NAMED);
    named.chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>().join(" or ")
}

/// A string of TOML, whose escapes are JSON's. The configuration reads `$${` as `${`.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace("${", "$${")).to_string()
}

/// A key of TOML.
fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare && !name.is_empty() {
        name.into()
    } else {
        serde_json::Value::from(name).to_string()
    }
}
