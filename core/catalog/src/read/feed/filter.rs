//! Which changes someone wants.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_model::{
    ChangeKind, GroupName, Home, Invalid, SourceName, TypeKind, TypeName, limits,
};

use super::event::Subject;
use crate::data::change::Detail;
use crate::error::Result;
use crate::read::reader::Reader;

/// A change passes if it fits an item of each list that is not empty. A group or a type is given by
/// its full name, or by its id in any project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ChangeFilter {
    /// The projects, as `projects/ID` or `ID`.
    pub projects: Vec<String>,
    /// The groups or sources. A link is in those of both its ends.
    pub entry_groups: Vec<String>,
    /// The types of entries. With these or link types, nothing of any other type passes.
    pub entry_types: Vec<String>,
    /// The types of links.
    pub entry_link_types: Vec<String>,
    /// The types of the aspects that came, changed or went.
    pub aspect_types: Vec<String>,
    /// The kinds of change.
    pub change_types: Vec<ChangeKind>,
    /// The kinds of thing that changed.
    pub resources: Vec<Subject>,
}

fn is_full(text: &str) -> bool {
    text.contains(['.', '/'])
}

fn lists(types: &[String], name: &TypeName) -> bool {
    types.iter().any(|text| {
        if is_full(text) {
            TypeName::from(text.as_str()) == *name
        } else {
            text.eq_ignore_ascii_case(name.id())
        }
    })
}

fn project(text: &str) -> &str {
    text.strip_prefix("projects/").unwrap_or(text)
}

fn is_named(group: &GroupName, text: &str) -> bool {
    match text.contains('/') {
        true => text.parse::<GroupName>().is_ok_and(|name| name == *group),
        false => text == group.short() || text == group.id(),
    }
}

impl ChangeFilter {
    /// Reads a kind of change, as a person writes it.
    pub fn change_type(text: &str) -> std::result::Result<ChangeKind, Invalid> {
        match &*text.trim().to_lowercase() {
            "create" => Ok(ChangeKind::Create),
            "update" => Ok(ChangeKind::Update),
            "delete" => Ok(ChangeKind::Delete),
            _ => Err(Invalid::new("expected create, update or delete")),
        }
    }

    /// Reads a kind of thing that changes, as a person writes it.
    pub fn resource(text: &str) -> std::result::Result<Subject, Invalid> {
        match &*text.trim().to_lowercase().replace(['_', '-'], "") {
            "entry" => Ok(Subject::Entry),
            "link" | "entrylink" => Ok(Subject::EntryLink),
            "group" | "entrygroup" => Ok(Subject::EntryGroup),
            _ => Err(Invalid::new("expected entry, link or group")),
        }
    }

    /// Puts a source's new name wherever its old one stands. Gives whether that was anywhere.
    pub fn follow_rename(&mut self, old: &SourceName, new: &SourceName) -> bool {
        let mut is_changed = false;
        for text in &mut self.entry_groups {
            if let Some(start) = text.strip_suffix(old.as_str())
                && (start.is_empty() || start == "@" || start.ends_with("/@"))
            {
                *text = format!("{start}{new}");
                is_changed = true;
            }
        }
        is_changed
    }

    /// The filter, in which a source's former name also stands for its name now.
    pub(super) fn with_renames(&self, renames: &[(SourceName, SourceName)]) -> Self {
        let mut wider = self.clone();
        for (old, new) in renames {
            let mut renamed = self.clone();
            if renamed.follow_rename(old, new) {
                wider.entry_groups.append(&mut renamed.entry_groups);
            }
        }
        wider
    }

    pub(super) fn covers(&self, group: &GroupName) -> bool {
        let Self { projects, entry_groups: groups, .. } = self;
        (projects.is_empty() || projects.iter().any(|one| project(one) == group.home().project()))
            && (groups.is_empty() || groups.iter().any(|one| is_named(group, one)))
    }

    pub(super) fn takes(&self, detail: &Detail) -> bool {
        let Some(subject) = Subject::of(detail.resource) else { return false };
        let types = match subject {
            Subject::EntryLink => &self.entry_link_types,
            Subject::Entry | Subject::EntryGroup => &self.entry_types,
        };
        let is_any_type = self.entry_types.is_empty() && self.entry_link_types.is_empty();
        (self.resources.is_empty() || self.resources.contains(&subject))
            && (self.change_types.is_empty() || self.change_types.contains(&detail.change))
            && (is_any_type || detail.type_name.as_ref().is_some_and(|name| lists(types, name)))
            && (self.aspect_types.is_empty()
                || detail.touched_aspects().any(|(name, _)| lists(&self.aspect_types, name)))
    }

    fn types(&self) -> [(TypeKind, &[String]); 3] {
        [
            (TypeKind::Entry, &self.entry_types),
            (TypeKind::Link, &self.entry_link_types),
            (TypeKind::Aspect, &self.aspect_types),
        ]
    }

    /// Refuses what could name nothing, in any catalog.
    pub fn check(&self) -> std::result::Result<(), Invalid> {
        let named = self.types().iter().map(|(_, list)| list.len()).sum::<usize>()
            + (self.projects.len() + self.entry_groups.len())
            + (self.change_types.len() + self.resources.len());
        limits::at_most("the filter", named, limits::TYPES_NAMED, "items")?;
        self.projects.iter().try_for_each(|one| Home::check_project(project(one)))?;
        for group in self.entry_groups.iter().filter(|text| text.contains('/')) {
            group.parse::<GroupName>()?;
        }
        for (kind, list) in self.types() {
            for text in list.iter().filter(|text| is_full(text)) {
                let name = TypeName::from(text.as_str());
                if name.home().is_err() || text.contains('/') && !text.contains(kind.collection()) {
                    return Err(Invalid::new(format!(
                        "a full name among the {kind}s is projects/P/locations/L/{}/ID",
                        kind.collection()
                    )));
                }
            }
        }
        Ok(())
    }
}

impl Reader {
    /// Refuses a filter that is malformed, or has an id that nothing here has. A full name may be of
    /// what is gone, or yet to come.
    pub fn check_filter(&self, filter: &ChangeFilter) -> Result<()> {
        filter.check()?;
        let renames = self.store.former_names()?;
        for text in filter.entry_groups.iter().filter(|text| !text.contains('/')) {
            let renamed =
                renames.iter().find(|(old, _)| old.as_str() == text.trim_start_matches('@'));
            let current = renamed.map_or(text.as_str(), |(_, new)| new.as_str());
            if !self.groups().any(|group| is_named(group, current)) {
                let known = self.groups().map(GroupName::short).collect::<Vec<_>>();
                return Err(Invalid::unknown("source or group", text, known.into_iter()).into());
            }
        }
        for (kind, list) in filter.types() {
            for id in list.iter().filter(|text| !is_full(text)) {
                self.among_types(|types| {
                    let is_known = types.names(kind).any(|one| one.id().eq_ignore_ascii_case(id));
                    if is_known { Ok(()) } else { types.resolve(kind, id, None).map(drop) }
                })?;
            }
        }
        Ok(())
    }
}
