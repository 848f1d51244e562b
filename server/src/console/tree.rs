//! The tree of sources and groups. It is open down to the current entry, and the rest loads when it is opened.

use maud::{Markup, html};
use tributary_catalog::{Found, Reader, Summary};
use tributary_model::{ColumnPath, EntryName, GroupKind, GroupName};

use super::icons::Icon;
use super::{Address, Visit};
use crate::http::Result;

/// Where a branch is fetched from.
pub(super) const PATH: &str = "tree";
const CHILDREN: u32 = 60;
/// The most ancestors that are followed, as custom entries may have any number.
const DEPTH: usize = 32;

pub(super) fn whole(name: &EntryName) -> Found {
    Found::Entry(name.clone(), ColumnPath::default())
}

/// An entry's ancestors, outermost first.
pub(super) fn ancestors(reader: &Reader, parent: Option<&EntryName>) -> Vec<Summary> {
    let parent_of = |name: &EntryName| reader.entry(name).ok()?.parent_entry;
    let names = std::iter::successors(parent.cloned(), parent_of).take(DEPTH);
    let mut all: Vec<_> = names.map_while(|name| reader.summarize(&name).ok()).collect();
    all.reverse();
    all
}

/// `path` leads from the top of the current group to the current entry.
pub(super) fn tree(
    reader: &Reader,
    current: Option<&GroupName>,
    path: &[Summary],
) -> Result<Markup> {
    let mut groups: Vec<_> =
        reader.groups().filter(|it| it.kind() != GroupKind::Glossaries).collect();
    groups.sort_by_key(|group| group.short());
    let is_open = |group| current == Some(group) || groups.len() == 1;
    Ok(html! {
        nav.tree aria-label="Browse" {
            h2 { "Browse" }
            @if groups.is_empty() && current.is_none() { p.hint { "Sources appear here once they are synced." } }
            @if let Some(group) = current.filter(|group| group.kind() == GroupKind::Glossaries) {
                (children(reader, &Found::Group(group.clone()), path).unwrap_or_default())
            } @else { ul {
                @for group in &groups {
                    @let inside = is_open(*group).then(|| children(reader, &Found::Group((*group).clone()), path));
                    @let icon = if group.source().is_some() { Icon::Source } else { Icon::Box };
                    (node(&group.to_string(), Address::of(group), icon, group.short(), current == Some(*group) && path.is_empty(), Some(inside.transpose()?)))
                }
            } }
        }
    })
}

pub(super) fn branch(visit: &Visit) -> Result<Markup> {
    let name = visit.query.get("of");
    let parent =
        name.parse().map(|entry| whole(&entry)).or_else(|_| name.parse().map(Found::Group))?;
    children(&visit.service.read()?, &parent, &[])
}

fn children(reader: &Reader, parent: &Found, path: &[Summary]) -> Result<Markup> {
    let mut all = reader.children(parent, 0, CHILDREN + 1)?;
    let has_more = all.len() > CHILDREN as usize;
    all.truncate(CHILDREN as usize);
    let path = match path {
        [next, ..] if next.name.group != *parent.group() => &[],
        _ => path,
    };
    all.extend(path.first().filter(|next| all.iter().all(|it| it.name != next.name)).cloned());
    let own = match parent {
        Found::Group(group) => Address::of(group),
        Found::Entry(name, _) => Address::entry(name),
    };
    let child = |child: &Summary| -> Result<Markup> {
        let found = whole(&child.name);
        let is_next = path.first().is_some_and(|next| next.name == child.name);
        let inside = match reader.children(&found, 0, 1)?.is_empty() {
            true => None,
            false if is_next => Some(Some(children(reader, &found, &path[1..])?)),
            // A source is often one database, which is then opened at once.
            false if all.len() == 1 && matches!(parent, Found::Group(_)) => {
                Some(Some(children(reader, &found, &[])?))
            }
            false => Some(None),
        };
        let is_current = is_next && path.len() == 1;
        Ok(node(
            &child.name.to_string(),
            Address::entry(&child.name),
            Icon::of(&child.type_id),
            &child.display_name,
            is_current,
            inside,
        ))
    };
    Ok(html! {
        ul {
            @for one in &all { (child(one)?) }
            @if all.is_empty() { li.more { "Empty" } }
            @if has_more { li.more { a href=(own) { "See all…" } } }
        }
    })
}

/// `inside` is there if it has children, and holds them if it is open.
fn node(
    name: &str,
    to: Address,
    icon: Icon,
    label: &str,
    is_current: bool,
    inside: Option<Option<Markup>>,
) -> Markup {
    html! {
        li {
            @if let Some(inside) = &inside {
                button.twist type="button" aria-label={ "What is in " (label) } aria-expanded=(inside.is_some())
                    data-branch=(Address::of(PATH).with("of", name)) {}
            }
            a href=(to) title=(label) aria-current=[is_current.then_some("page")] { (icon) span { (label) } }
            (inside.flatten().unwrap_or_default())
        }
    }
}
