//! The permissions: a kind of resource, and what is done to it.

use std::fmt;

use tributary_model::{GlossaryKind, GlossaryName, TypeKind};

use Permission::*;
use Verb::*;

/// What is done to a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the verbs of Dataplex's permissions")]
pub enum Verb {
    Create,
    Get,
    List,
    Update,
    Delete,
    GetIamPolicy,
    SetIamPolicy,
    Use,
    Link,
    GetData,
    Import,
    Export,
    Run,
    Cancel,
    Push,
    Administer,
}

/// A permission. `Permission::Entries(Verb::Get)` is `dataplex.entries.get`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the kinds of resource")]
pub enum Permission {
    EntryGroups(Verb),
    EntryTypes(Verb),
    AspectTypes(Verb),
    EntryLinkTypes(Verb),
    Glossaries(Verb),
    GlossaryCategories(Verb),
    GlossaryTerms(Verb),
    DataScans(Verb),
    Entries(Verb),
    EntryLinks(Verb),
    MetadataJobs(Verb),
    MetadataFeeds(Verb),
    Operations(Verb),
    Projects(Verb),
    LineageEvents(Verb),
    Sources(Verb),
    Metrics(Verb),
    Catalog(Verb),
}

/// A kind of resource, as the variant of [`Permission`] that stands for it.
pub(super) type Kind = fn(Verb) -> Permission;

/// The verbs of a resource that has a policy of its own.
const WITH_POLICY: &[Verb] = &[Create, Get, List, Update, Delete, GetIamPolicy, SetIamPolicy];

/// Each kind of resource, the start of its permissions' names, and its verbs.
const KINDS: [(Kind, &str, &[&[Verb]]); 18] = [
    (EntryGroups, "dataplex.entryGroups", &[WITH_POLICY, &[Import, Export]]),
    (EntryTypes, "dataplex.entryTypes", &[WITH_POLICY, &[Use]]),
    (AspectTypes, "dataplex.aspectTypes", &[WITH_POLICY, &[Use]]),
    (EntryLinkTypes, "dataplex.entryLinkTypes", &[WITH_POLICY, &[Use]]),
    (Glossaries, "dataplex.glossaries", &[WITH_POLICY, &[Import]]),
    (GlossaryCategories, "dataplex.glossaryCategories", &[WITH_POLICY]),
    (GlossaryTerms, "dataplex.glossaryTerms", &[WITH_POLICY, &[Use]]),
    (DataScans, "dataplex.datascans", &[WITH_POLICY, &[Run, GetData]]),
    (Entries, "dataplex.entries", &[&[Create, Get, List, Update, Delete, Link, GetData]]),
    (EntryLinks, "dataplex.entryLinks", &[&[Create, Get, Update, Delete]]),
    (MetadataJobs, "dataplex.metadataJobs", &[&[Create, Get, List, Cancel]]),
    (MetadataFeeds, "dataplex.metadataFeeds", &[&[Create, Get, List, Update, Delete]]),
    (Operations, "dataplex.operations", &[&[Get]]),
    (Projects, "dataplex.projects", &[&[GetIamPolicy, SetIamPolicy]]),
    (LineageEvents, "datalineage.events", &[&[Create]]),
    (Sources, "tributary.sources", &[&[Get, Run, Push]]),
    (Metrics, "tributary.metrics", &[&[Get]]),
    (Catalog, "tributary.catalog", &[&[Administer]]),
];

impl Permission {
    /// Every permission that a role can hold.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        KINDS.into_iter().flat_map(|(kind, _, verbs)| verbs.concat().into_iter().map(kind))
    }

    /// The permission with this full name, such as `dataplex.entries.get`.
    pub(super) fn named(name: &str) -> Option<Self> {
        Self::all().find(|one| one.to_string().eq_ignore_ascii_case(name))
    }

    /// The permission to do something to an aspect type, an entry type or a link type.
    pub fn on_type(kind: TypeKind, verb: Verb) -> Self {
        match kind {
            TypeKind::Aspect => AspectTypes(verb),
            TypeKind::Entry => EntryTypes(verb),
            TypeKind::Link => EntryLinkTypes(verb),
        }
    }

    /// The permission to do something to a glossary, a category or a term.
    pub fn on_glossary_part(kind: GlossaryKind, verb: Verb) -> Self {
        match kind {
            GlossaryKind::Glossary => Glossaries(verb),
            GlossaryKind::Category => GlossaryCategories(verb),
            GlossaryKind::Term => GlossaryTerms(verb),
        }
    }

    pub(super) fn verb(self) -> Verb {
        match self {
            EntryGroups(verb)
            | EntryTypes(verb)
            | AspectTypes(verb)
            | EntryLinkTypes(verb)
            | Glossaries(verb)
            | GlossaryCategories(verb)
            | GlossaryTerms(verb)
            | DataScans(verb)
            | Entries(verb)
            | EntryLinks(verb)
            | MetadataJobs(verb)
            | MetadataFeeds(verb)
            | Operations(verb)
            | Projects(verb)
            | LineageEvents(verb)
            | Sources(verb)
            | Metrics(verb)
            | Catalog(verb) => verb,
        }
    }

    pub(super) fn is_of(self, kind: Kind) -> bool {
        kind(self.verb()) == self
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = KINDS.iter().find(|(kind, ..)| self.is_of(*kind));
        write!(f, "{}.{}", kind.map_or("", |(_, name, _)| name), self.verb())
    }
}

/// As it stands in a permission's name, such as `getData`.
impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{self:?}");
        write!(f, "{}{}", name[..1].to_ascii_lowercase(), &name[1..])
    }
}

pub(crate) const READ: Permission = Permission::Entries(Verb::Get);

pub(crate) const READ_DATA: Permission = Permission::Entries(Verb::GetData);

/// What it takes to do things to the catalog as a whole.
pub(crate) const ADMINISTER: Permission = Permission::Catalog(Verb::Administer);

pub(crate) const READ_RUNS: Permission = Permission::Sources(Verb::Get);

pub(crate) const SEND_LINEAGE: Permission = Permission::LineageEvents(Verb::Create);

pub(super) fn on_part(part: &GlossaryName, verb: Verb) -> Permission {
    Permission::on_glossary_part(part.kind(), verb)
}

/// The permission for a verb on a resource, by the collection that its name is in.
pub(crate) fn on_resource(resource: &str, verb: Verb) -> Permission {
    if let Some(part) = GlossaryName::parse(resource) {
        return on_part(&part, verb);
    }
    match resource.rsplit('/').nth(1) {
        Some("entryGroups") => Permission::EntryGroups(verb),
        Some("entryTypes") => Permission::EntryTypes(verb),
        Some("aspectTypes") => Permission::AspectTypes(verb),
        Some("entryLinkTypes") => Permission::EntryLinkTypes(verb),
        Some("dataScans") => Permission::DataScans(verb),
        _ => Permission::Projects(verb),
    }
}
