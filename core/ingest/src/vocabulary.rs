//! Which types a connector means by bare ids.

use std::collections::BTreeMap;

use tributary_model::{Home, ReportedEntry, TypeKind, TypeName, Types};

/// The bare ids that are not a system type's. A connector's own types come first, then the system's,
/// and then those of its source's project.
#[derive(Default)]
pub(crate) struct Vocabulary(BTreeMap<TypeKind, BTreeMap<String, TypeName>>);

impl Vocabulary {
    pub(crate) fn new(types: &Types, home: &Home) -> Self {
        let mut vocabulary = Self::default();
        for kind in [TypeKind::Aspect, TypeKind::Entry, TypeKind::Link] {
            let is_free = |name: &TypeName| !types.names(kind).any(|other| other.is(name.id()));
            for name in types.names(kind).filter(|name| !name.is_system() && is_free(name)) {
                if types.resolve(kind, name.id(), Some(home)).as_ref() == Ok(name) {
                    vocabulary.add(kind, name.id(), name);
                }
            }
        }
        vocabulary
    }

    pub(crate) fn add(&mut self, kind: TypeKind, id: &str, name: &TypeName) {
        self.0.entry(kind).or_default().insert(id.into(), name.clone());
    }

    pub(crate) fn name(&self, kind: TypeKind, text: &str) -> TypeName {
        self.find(kind, text).cloned().unwrap_or_else(|| text.into())
    }

    pub(crate) fn qualify_entry(&self, entry: &mut ReportedEntry) {
        let qualify = |kind, text: &mut String| {
            if let Some(name) = self.find(kind, text) {
                *text = name.to_string();
            }
        };
        qualify(TypeKind::Entry, &mut entry.entry_type);
        entry
            .aspects
            .iter_mut()
            .for_each(|aspect| qualify(TypeKind::Aspect, &mut aspect.aspect_type));
        if let tributary_model::Finding::Present(links) = &mut entry.links {
            for link in links {
                qualify(TypeKind::Link, &mut link.link_type);
                link.aspects.iter_mut().for_each(|(name, _)| qualify(TypeKind::Aspect, name));
            }
        }
    }

    fn find(&self, kind: TypeKind, text: &str) -> Option<&TypeName> {
        self.0.get(&kind)?.get(text)
    }
}
