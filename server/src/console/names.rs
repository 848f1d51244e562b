//! How a page speaks of other things: by the names that people gave them, and with a link only
//! where that leads to a page which the visitor may open.

use maud::{Markup, Render, html};
use tributary_catalog::{Permission, Reader, Verb};
use tributary_model::{ColumnPath, EntryName, GlossaryName, TypeKind, TypeName};

use super::Address;

/// An entry's display name, or else the end of its id.
pub(super) fn short_name(reader: &Reader, name: &EntryName) -> String {
    let given = reader.mention(name).ok().and_then(|found| found.display_name);
    given.unwrap_or_else(|| name.id.leaf())
}

/// An entry or one of its columns, by its display name, or else by its dotted name.
pub(super) fn entry_link(reader: &Reader, name: &EntryName, column: &ColumnPath) -> Markup {
    let found = reader.mention(name).ok();
    let has_page = found.as_ref().is_some_and(|found| found.columns.has(column));
    // A glossary's part has no other name for people than its display name.
    let given = found.and_then(|found| {
        found.display_name.or_else(|| GlossaryName::of_entry(name).map(|part| part.id().into()))
    });
    let dotted = name.with_column(column);
    let label = match &given {
        Some(given) if column.is_entry() => given.clone(),
        Some(given) => format!("{given}@{column}"),
        None => dotted.clone(),
    };
    html! {
        @if has_page {
            a.name[given.is_none()] href=(Address::column(name, column)) title=[given.is_some().then_some(&dotted)] { (label) }
        } @else {
            span.name[given.is_none()] { (label) }
        }
    }
}

/// The address of a type's page, if the visitor may open it.
pub(super) fn type_address(reader: &Reader, kind: TypeKind, name: &TypeName) -> Option<Address> {
    let resource = name.resource(kind);
    let may_read =
        name.is_shared() || reader.rights().may(Permission::on_type(kind, Verb::Get), &resource);
    let exists = reader.types().names(kind).any(|known| known == name);
    (may_read && exists).then(|| Address::of(&resource))
}

/// Words that lead to a type's page, and don't look like a link.
pub(super) fn type_link(
    reader: &Reader,
    kind: TypeKind,
    name: &TypeName,
    words: impl Render,
) -> Markup {
    html! {
        @match type_address(reader, kind, name) {
            Some(address) => a.unlinked href=(address) { (words) },
            None => (words),
        }
    }
}
