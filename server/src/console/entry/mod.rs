//! The page of an entry, of one of its columns, or of a group: its heading and its tabs.

mod column;
mod columns;
mod dormant;
mod links;
mod overview;
mod profile;
mod terms;

use maud::{Markup, html};
use tributary_catalog::{Details, Found, Permission, Reader, Summary, Verb};
use tributary_model::{
    AspectData, AspectKey, ColumnPath, Columns, EntryName, GlossaryName, GroupName, Role,
};
use tributary_service::{Service, source_resource};

pub(super) use overview::description;

use super::frame::Section;
use super::icons::Icon;
use super::names::entry_link;
use super::widgets::{Tone, badge, copy_button, crumbs, heading, link_button, notice};
use super::{Address, Page, Visit, aspects, glossary, graph, history, insights, lineage, tree};
use crate::http::{Code, Result, Status};

/// An entry, as one snapshot has it.
pub(super) struct Subject<'a> {
    pub(super) visit: &'a Visit,
    pub(super) reader: Reader,
    pub(super) name: &'a EntryName,
    pub(super) details: Details,
    /// The column that the page is of, or else the empty path.
    pub(super) column: ColumnPath,
}

impl<'a> Subject<'a> {
    fn read(visit: &'a Visit, name: &'a EntryName) -> Result<Self> {
        let reader = visit.service.read()?;
        let details = reader.details(name)?;
        let column = ColumnPath::stored(visit.query.get("column").into());
        let schema =
            details.entry.aspects.get(&AspectKey::system("schema")).filter(|_| !column.is_entry());
        let columns =
            schema.map(|schema| Columns::of(&schema.data)).transpose()?.unwrap_or_default();
        columns.require(&column).map_err(|why| {
            let kept = "what people wrote of a column that was dropped is on its table's page";
            Status::new(Code::NotFound, format!("{} ({kept})", why.within(name.dotted())))
        })?;
        Ok(Self { visit, reader, name, details, column })
    }

    /// The visible data of a system aspect on the entry itself.
    pub(super) fn aspect(&self, id: &str) -> Option<&AspectData> {
        self.details.entry.aspects.get(&AspectKey::system(id)).map(|aspect| &aspect.data)
    }

    /// Gives up the snapshot, which must not be held while a write waits for its turn.
    pub(super) fn into_service(self) -> &'a Service {
        &self.visit.service
    }

    /// Whether to offer something. The catalog checks again when it is done.
    pub(super) fn may(&self, permission: Permission) -> bool {
        !self.details.removed && self.reader.rights().may_on_entry(permission, self.name)
    }

    pub(super) fn address(&self) -> Address {
        Address::column(self.name, &self.column)
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.reader.types().entry(&self.details.entry.entry_type).ok()?.role
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    Overview,
    Insights,
    Relationships,
    Lineage,
    Links,
    History,
}

const TABS: [(Tab, &str, &str, Icon); 6] = [
    (Tab::Overview, "", "Overview", Icon::Table),
    (Tab::Insights, "insights", "Insights", Icon::Sparkle),
    (Tab::Relationships, "relationships", "Relationships", Icon::Graph),
    (Tab::Lineage, "lineage", "Lineage", Icon::Flow),
    (Tab::Links, "links", "Links", Icon::Link),
    (Tab::History, "history", "History", Icon::Clock),
];

/// The tab that is asked for, and the row of those that are `offered`.
fn tabs(visit: &Visit, own: &Address, offered: impl Fn(Tab) -> bool) -> (Tab, Markup) {
    let all = || TABS.into_iter().filter(|(tab, ..)| offered(*tab));
    let asked = all().find(|(_, key, ..)| *key == visit.query.get("tab"));
    let current = asked.map_or(Tab::Overview, |(tab, ..)| tab);
    let row = html! {
        nav.tabs aria-label="Views" {
            @for (tab, key, label, icon) in all() {
                a href=(own.clone().with("tab", key)) aria-current=[(tab == current).then_some("page")] { (icon) (label) }
            }
        }
    };
    (current, row)
}

pub(super) fn page(visit: &Visit, name: &EntryName) -> Result<Page> {
    let subject = Subject::read(visit, name)?;
    let reader = &subject.reader;
    let entry = &subject.details.entry;
    let part = GlossaryName::of_entry(name);
    let own = reader.summarize(name)?;
    let mut path = tree::ancestors(reader, entry.parent_entry.as_ref());
    let top = match part {
        Some(_) => ("Glossary".into(), Address::of("glossary")),
        None => (name.group.short().into(), Address::of(&name.group)),
    };
    let is_column = !subject.column.is_entry();
    let step = |one: &Summary| (one.display_name.clone(), Address::entry(&one.name));
    let steps = [top].into_iter().chain(path.iter().chain(is_column.then_some(&own)).map(step));
    let is_studied = subject.role().is_some() && !subject.details.removed;
    let (tab, tabs) = tabs(visit, &subject.address(), |tab| match tab {
        Tab::Insights | Tab::Relationships => is_studied && !is_column,
        Tab::Lineage => part.is_none() && !subject.details.removed,
        Tab::Overview | Tab::Links | Tab::History => true,
    });
    let found = Found::Entry(name.clone(), subject.column.clone());
    let content = match tab {
        _ if !visit.query.get("edit").is_empty() => aspects::editor(&subject)?,
        _ if visit.query.given("term").is_some() => terms::picker(&subject)?,
        Tab::Overview if is_column => column::overview(&subject)?,
        Tab::Overview => overview::overview(&subject)?,
        Tab::Insights => insights::tab(&subject)?,
        Tab::Relationships => graph::tab(visit, reader, &tree::whole(name))?,
        Tab::Links => links::tab(&subject),
        Tab::Lineage => lineage::tab(visit, reader, &found)?,
        Tab::History => history::tab(visit, reader, &found)?,
    };
    let (icon, title, kind) = match is_column {
        true => (Icon::Column, subject.column.as_str(), "column"),
        false => (
            Icon::of(&own.type_id),
            own.display_name.as_str(),
            part.as_ref().map_or(&*own.type_id, |it| it.kind().word()),
        ),
    };
    let beside = html! {
        (badge(Tone::Plain, kind))
        .actions {
            @if part.is_none() && !is_column { (copy_button(&subject.details.sql_name, "Copy name")) }
            @if is_column && subject.may(Permission::Entries(Verb::Update)) {
                (link_button(Icon::Shield, "Classify", subject.address().with("edit", "sensitivity")))
            }
        }
    };
    let main =
        html! { (crumbs(steps)) (heading(icon, title, beside)) (state(&subject)) (tabs) (content) };
    let page =
        Page::new(if part.is_some() { Section::Glossary } else { Section::Catalog }, title, main);
    path.push(own);
    path.retain(|step| step.name.group == name.group);
    Ok(page.beside(tree::tree(reader, Some(&name.group), &path)?))
}

fn state(Subject { reader, details, .. }: &Subject<'_>) -> Markup {
    html! {
        @if let Some(new) = &details.renamed_to {
            (notice(Tone::Doubtful, html! { "This was renamed to " (entry_link(reader, new, &ColumnPath::default())) "." }))
        } @else if details.removed {
            (notice(Tone::Doubtful, "This is gone, and is shown as it last was. What people wrote is kept, and is back when the name is."))
        } @else if details.out_of_scope {
            (notice(Tone::Doubtful, "The source's filters leave this out, so syncs no longer update it."))
        }
    }
}

pub(super) fn group_page(visit: &Visit, name: &GroupName) -> Result<Page> {
    let reader = visit.service.read()?;
    let found = Found::Group(name.clone());
    let (tab, tabs) =
        tabs(visit, &Address::of(name), |tab| !matches!(tab, Tab::Insights | Tab::Links));
    let content = match tab {
        Tab::Relationships => graph::tab(visit, &reader, &found)?,
        Tab::Lineage => lineage::tab(visit, &reader, &found)?,
        Tab::History => history::tab(visit, &reader, &found)?,
        _ => overview::of_group(visit, &reader, name)?,
    };
    let is_source = name.source().is_some();
    let beside = html! {
        (badge(Tone::Plain, if is_source { "source" } else { "entry group" }))
        @if is_source && reader.rights().may(Permission::Sources(Verb::Get), name) {
            .actions { (link_button(Icon::Sync, "Syncs", Address::of(&source_resource(name)))) }
        }
    };
    let main = html! {
        (crumbs([("Catalog".into(), Address::of(""))]))
        (heading(if is_source { Icon::Source } else { Icon::Box }, name.short(), beside))
        (tabs) (content)
    };
    Ok(Page::new(Section::Catalog, name.short(), main).beside(tree::tree(
        &reader,
        Some(name),
        &[],
    )?))
}

/// A form is checked against the entry as it is, and its write fails if that changes meanwhile. The
/// form is then checked again.
pub(super) fn act(visit: &Visit, name: &EntryName) -> Result<Option<Address>> {
    visit.service.read_then_write(name, |service| {
        act_once(&Visit { service: service.clone(), ..visit.clone() }, name)
    })
}

/// Each form says what it is about.
fn act_once(visit: &Visit, name: &EntryName) -> Result<Option<Address>> {
    let subject = || Subject::read(visit, name);
    match visit.form.get("about") {
        "aspect" => aspects::act(subject()?),
        "curation" => dormant::act(subject()?).map(Some),
        "term" => terms::act(subject()?).map(Some),
        "insights" => insights::act(subject()?).map(Some),
        "join" => graph::judge(visit).map(Some),
        "glossary" => glossary::act(visit, GlossaryName::of_entry(name)).map(Some),
        _ => Err(visit.unknown_action()),
    }
}
