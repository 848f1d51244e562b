//! A pushed line that changes only the parts of an entry that its `updateMask` and `aspectKeys` name.

use tributary_model::{
    AspectData, AspectKey, Columns, EntryInput, Finding, KeyPattern, Mask, ReportedAspect,
    ReportedEntry, TypeKind,
};

use crate::vocabulary::Vocabulary;

pub(super) struct Patch {
    /// The line, read as a whole entry. Its type is empty if the line gives none.
    pub(super) given: ReportedEntry,
    /// The entry's own fields, each given or not.
    pub(super) fields: EntryInput,
    pub(super) mask: Mask,
    pub(super) aspect_keys: Vec<String>,
}

impl Patch {
    /// The whole entry afterwards. A new one takes all that the line gives. So does one in a push
    /// that `is_complete`, as in Dataplex's full import, whose files have masks that mean nothing.
    pub(super) fn apply(
        self,
        stored: Option<ReportedEntry>,
        vocabulary: &Vocabulary,
        is_complete: bool,
    ) -> ReportedEntry {
        let Self { given, fields, mask, aspect_keys } = self;
        let Some(mut entry) = stored else { return given };
        mask.apply(&fields, &mut entry.fully_qualified_name, &mut entry.source);
        if is_complete {
            Mask::Given.apply(&fields, &mut entry.fully_qualified_name, &mut entry.source);
        }
        if !given.entry_type.is_empty() {
            entry.entry_type = given.entry_type;
        }
        entry.stable_id = given.stable_id.or(entry.stable_id);
        if given.links != Finding::Unchanged {
            entry.links = given.links;
        }

        let key_of = |aspect: &ReportedAspect| AspectKey {
            aspect_type: vocabulary.name(TypeKind::Aspect, &aspect.aspect_type),
            path: aspect.path.clone(),
        };
        let patterns: Vec<_> = aspect_keys.iter().map(|key| pattern(key, vocabulary)).collect();
        let is_named = |aspect: &ReportedAspect| {
            mask.has_aspects() && patterns.iter().any(|pattern| pattern.matches(&key_of(aspect)))
        };
        let takes_all = is_complete || mask.has_aspects() && patterns.is_empty();
        let mut written = given.aspects;
        written.retain(|aspect| takes_all || is_named(aspect));
        let replaced: std::collections::HashSet<_> = written.iter().map(key_of).collect();
        // An aspect that is kept goes with its column, as it would from a whole entry.
        let columns = written.iter().find(|aspect| key_of(aspect).is_schema()).and_then(columns_of);
        entry.aspects.retain(|aspect| {
            !is_named(aspect)
                && !replaced.contains(&key_of(aspect))
                && columns.as_ref().is_none_or(|columns| columns.has(&aspect.path))
        });
        entry.aspects.append(&mut written);
        entry
    }
}

fn pattern(key: &str, vocabulary: &Vocabulary) -> KeyPattern {
    let mut pattern = KeyPattern::from(key.to_owned());
    let typed = key.split('@').next().unwrap_or_default();
    pattern.aspect_type = pattern.aspect_type.map(|_| vocabulary.name(TypeKind::Aspect, typed));
    pattern
}

fn columns_of(schema: &ReportedAspect) -> Option<Columns> {
    let Finding::Present(json) = &schema.data else { return None };
    Columns::of(&AspectData::stored(json)).ok()
}
