//! The roles, each of which is a bundle of permissions.

use std::fmt;
use std::str::FromStr;

use tributary_model::Invalid;

use super::permission::Kind;
use super::permission::Permission::{self, *};
use super::permission::Verb::{self, *};

use Allowance::{All, Everything, Only};

const CATALOG: &[Kind] = &[
    EntryGroups,
    EntryTypes,
    AspectTypes,
    EntryLinkTypes,
    Glossaries,
    GlossaryCategories,
    GlossaryTerms,
    Entries,
    EntryLinks,
];
const TYPES: &[Kind] = &[EntryTypes, AspectTypes, EntryLinkTypes];
const GLOSSARIES: &[Kind] = &[Glossaries, GlossaryCategories, GlossaryTerms];
const READING: &[Verb] = &[Get, List, GetIamPolicy];
const USING: &[Verb] = &[Get, List, Use];

/// A part of what a role allows.
enum Allowance {
    /// Every permission there is.
    Everything,
    /// Every verb on these kinds of resource.
    All(&'static [Kind]),
    /// These verbs on these kinds of resource.
    Only(&'static [Kind], &'static [Verb]),
}

const ROLES: [(&str, &[Allowance]); 29] = [
    ("dataplex.catalogAdmin", &[All(CATALOG)]),
    (
        "dataplex.catalogEditor",
        &[Only(CATALOG, &[Create, Get, List, Update, Delete, Use, Link, GetData, GetIamPolicy])],
    ),
    ("dataplex.catalogViewer", &[Only(CATALOG, READING)]),
    ("dataplex.entryGroupOwner", &[All(&[EntryGroups, Entries, EntryLinks]), Only(TYPES, USING)]),
    (
        "dataplex.entryOwner",
        &[All(&[Entries, EntryLinks]), Only(&[EntryGroups], &[Get]), Only(TYPES, USING)],
    ),
    ("dataplex.aspectTypeOwner", &[All(&[AspectTypes])]),
    ("dataplex.aspectTypeUser", &[Only(&[AspectTypes], USING)]),
    ("dataplex.entryTypeOwner", &[All(&[EntryTypes])]),
    ("dataplex.entryTypeUser", &[Only(&[EntryTypes], USING)]),
    ("dataplex.entryGroupImporter", &[Only(&[EntryGroups], &[Get, Import])]),
    ("dataplex.entryGroupExporter", &[Only(&[EntryGroups], &[Get, Export])]),
    ("dataplex.metadataJobOwner", &[All(&[MetadataJobs])]),
    ("dataplex.metadataJobViewer", &[Only(&[MetadataJobs], &[Get, List])]),
    ("dataplex.metadataFeedOwner", &[All(&[MetadataFeeds])]),
    ("dataplex.metadataFeedViewer", &[Only(&[MetadataFeeds], &[Get, List])]),
    ("dataplex.dataScanAdmin", &[All(&[DataScans])]),
    (
        "dataplex.dataScanEditor",
        &[Only(&[DataScans], &[Create, Get, List, Update, Delete, Run, GetData, GetIamPolicy])],
    ),
    ("dataplex.dataScanCreator", &[Only(&[DataScans], &[Create, Get, List])]),
    ("dataplex.dataScanDataViewer", &[Only(&[DataScans], &[Get, List, GetData, GetIamPolicy])]),
    ("dataplex.dataScanViewer", &[Only(&[DataScans], READING)]),
    ("tributary.entryLinkTypeOwner", &[All(&[EntryLinkTypes])]),
    ("tributary.entryLinkTypeUser", &[Only(&[EntryLinkTypes], USING)]),
    ("tributary.glossaryUser", &[Only(GLOSSARIES, USING)]),
    ("tributary.syncOperator", &[Only(&[Sources], &[Get, Run])]),
    ("tributary.sourcePusher", &[Only(&[Sources], &[Get, Push])]),
    ("tributary.lineageProducer", &[Only(&[LineageEvents], &[Create])]),
    ("tributary.syncViewer", &[Only(&[Sources], &[Get])]),
    ("tributary.metricsViewer", &[Only(&[Metrics], &[Get])]),
    ("tributary.admin", &[Everything]),
];

impl Allowance {
    fn covers(&self, permission: Permission) -> bool {
        let is_among = |kinds: &[Kind]| kinds.iter().any(|kind| permission.is_of(*kind));
        match self {
            Everything => true,
            All(kinds) => is_among(kinds),
            Only(kinds, verbs) => verbs.contains(&permission.verb()) && is_among(kinds),
        }
    }
}

/// A bundle of permissions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Role(usize);

impl Role {
    fn all() -> impl Iterator<Item = Self> + Clone {
        (0..ROLES.len()).map(Self)
    }

    /// Its name without `roles/` and the service.
    pub fn id(self) -> &'static str {
        ROLES[self.0].0.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn allows(self, permission: Permission) -> bool {
        ROLES[self.0].1.iter().any(|allowance| allowance.covers(permission))
    }

    /// The role to suggest for a permission: of those that have it, the one that can change least.
    pub(super) fn least_with(permission: Permission) -> Option<Self> {
        let power = |role: &Self| {
            let allowed = || Permission::all().filter(|one| role.allows(*one));
            let beyond_reading = allowed().filter(|one| !READING.contains(&one.verb())).count();
            (beyond_reading, allowed().count())
        };
        Self::all().filter(|role| role.allows(permission)).min_by_key(power)
    }
}

/// Takes `roles/dataplex.catalogViewer`, or any tail of it.
impl FromStr for Role {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let tail = text.strip_prefix("roles/").unwrap_or(text);
        Self::all().find(|role| [ROLES[role.0].0, role.id()].contains(&tail)).ok_or_else(|| {
            Invalid::unknown(
                "role",
                tail.rsplit('.').next().unwrap_or_default(),
                Self::all().map(|role| role.id()),
            )
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "roles/{}", ROLES[self.0].0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_name_only_verbs_that_their_resources_have() {
        for (role, allowances) in ROLES {
            for allowance in allowances {
                let Only(_, verbs) = allowance else { continue };
                for verb in *verbs {
                    let is_meant = |one: Permission| one.verb() == *verb && allowance.covers(one);
                    assert!(Permission::all().any(is_meant), "{role}: {verb}");
                }
            }
        }
    }
}
