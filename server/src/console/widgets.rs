//! The small parts that pages are made of.

use heck::ToTitleCase;
use jiff::Timestamp;
use maud::{Markup, Render, html};
use tributary_catalog::UnresolvedLink;
use tributary_model::{EntryName, Writer};

use super::icons::Icon;
use super::{Address, Visit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
    Accent,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
            Self::Accent => "accent",
        }
    }
}

pub(super) fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span.badge.(tone.class()) { (label) } }
}

/// Where a value came from. `holder` is the other entry of the same table that has it, if one does.
pub(super) fn origin(writer: Writer, holder: Option<&EntryName>) -> Markup {
    match (writer, holder.map(|entry| entry.group.short())) {
        (Writer::Person, None) => badge(Tone::Good, "By a person"),
        (Writer::Person, Some(source)) => badge(Tone::Good, format!("By a person, in {source}")),
        (Writer::Source, None) => badge(Tone::Plain, "From the source"),
        (Writer::Source, Some(source)) => badge(Tone::Plain, format!("From {source}")),
        (Writer::Insights, _) => badge(Tone::Accent, "Generated"),
    }
}

/// A table of links by address that do not show.
pub(super) fn unresolved_links(links: &[UnresolvedLink]) -> Markup {
    let rows = html! {
        @for link in links {
            tr {
                td.name { (link.entry) @if !link.column.is_entry() { "@" (link.column) } }
                td.unbroken { (label(&link.link_type)) }
                td.name { (link.address) }
                td.wide {
                    (sentence(&link.reason))
                    @if let Some(fix) = &link.fix { p.hint { (sentence(fix)) } }
                }
            }
        }
    };
    html! {
        @if !links.is_empty() {
            (section("Unresolved links", "", table(&["Entry", "Link", "Address", "Why"], rows)))
        }
    }
}

pub(super) fn notice(tone: Tone, content: impl Render) -> Markup {
    html! {
        .notice.(tone.class()) role=(if tone == Tone::Bad { "alert" } else { "status" }) {
            (match tone { Tone::Good => Icon::Check, Tone::Accent => Icon::View, _ => Icon::Warning })
            div { (content) }
        }
    }
}

/// Beside a form that came back because someone else was first: what they saved.
pub(super) fn conflict(visit: &Visit, saved: impl FnOnce() -> Markup) -> Markup {
    html! {
        @if visit.has_conflict() {
            .conflict { (notice(Tone::Doubtful, html! { strong { "What is saved now" } (saved()) })) }
        }
    }
}

/// What stands where there is nothing to list.
pub(super) fn empty(icon: Icon, title: &str, advice: impl Render) -> Markup {
    html! { .empty { (icon) h3 { (title) } p { (advice) } } }
}

pub(super) fn section(title: impl Render, actions: impl Render, content: impl Render) -> Markup {
    html! { section { header { h2 { (title) } .actions { (actions) } } (content) } }
}

pub(super) fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        .card.scrolls { table {
            thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
            tbody { (rows) }
        } }
    }
}

/// Labelled values in a row. Those that are not there are left out.
pub(super) fn facts<'a>(all: impl IntoIterator<Item = (&'a str, Option<Markup>)>) -> Markup {
    let given = all.into_iter().filter_map(|(label, value)| Some((label, value?)));
    html! { dl.facts { @for (label, value) in given { div { dt { (label) } dd { (value) } } } } }
}

/// A text, unless it is empty.
pub(super) fn said(text: &str) -> Option<Markup> {
    (!text.is_empty()).then(|| text.render())
}

pub(super) fn crumbs(steps: impl IntoIterator<Item = (String, Address)>) -> Markup {
    html! { nav.crumbs aria-label="Breadcrumbs" { @for (label, address) in steps { a href=(address) { (label) } } } }
}

pub(super) fn heading(icon: Icon, name: &str, beside: impl Render) -> Markup {
    html! { header.heading { span.emblem { (icon) } h1 { (name) } (beside) } }
}

pub(super) fn link_button(icon: Icon, label: &str, to: Address) -> Markup {
    html! { a.button href=(to) { (icon) (label) } }
}

pub(super) fn hidden(name: &str, value: impl Render) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

pub(super) fn text_area(name: &str, label: &str, text: &str, is_code: bool) -> Markup {
    html! {
        .field {
            label for=(name) { (label) }
            // A parser drops the first newline.
            textarea.code[is_code] id=(name) name=(name) spellcheck=[is_code.then_some("false")] { "\n" (text) }
        }
    }
}

pub(super) fn copy_button(text: &str, label: &str) -> Markup {
    html! { button.quiet type="button" data-copy=(text) { (Icon::Copy) (label) } }
}

/// A share of a whole.
pub(super) fn bar(label: &str, share: f64) -> Markup {
    html! { meter aria-label=(label) value=(share) {} }
}

pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        part if part > 0.0 && part < 0.5 => "<1%".into(),
        part if (99.5..100.0).contains(&part) => ">99%".into(),
        part => format!("{part:.0}%"),
    }
}

pub(super) fn pager(visit: &Visit, has_more: bool) -> Markup {
    let page = visit.page();
    let to = |page: u32| visit.here().with("page", page);
    html! {
        @if page > 1 || has_more {
            nav.pager aria-label="Pages" {
                @if page > 1 { a.button rel="prev" href=(to(page - 1)) { "Previous" } }
                span { "Page " (page) }
                @if has_more { a.button rel="next" href=(to(page + 1)) { "Next" } }
            }
        }
    }
}

/// How long ago or how soon, with the time itself as its title.
pub(super) fn time(at: Timestamp) -> Markup {
    let seconds = at.duration_until(Timestamp::now()).as_secs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let span = units.into_iter().find(|(size, _)| seconds.unsigned_abs() >= *size);
    let words = match span.map(|(size, unit)| counted(seconds.unsigned_abs() / size, unit)) {
        _ if seconds.abs() > 30 * 86_400 => at.strftime("%-d %b %Y").to_string(),
        Some(span) if seconds > 0 => format!("{span} ago"),
        Some(span) => format!("in {span}"),
        None if seconds >= 0 => "just now".into(),
        None => "within a minute".into(),
    };
    html! { time datetime=(at) title=(at.strftime("%F %T UTC")) { (words) } }
}

/// With commas between its thousands.
pub(super) fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {}", number(count), if count == 1 { noun.into() } else { plural(noun) })
}

pub(super) fn plural(noun: &str) -> String {
    match noun.strip_suffix("ry") {
        Some(stem) => format!("{stem}ries"),
        None if noun.ends_with(['s', 'x']) => format!("{noun}es"),
        None => format!("{noun}s"),
    }
}

/// `refreshTime` is "Refresh time".
pub(super) fn label(name: &str) -> String {
    let words = name.to_title_case().to_lowercase();
    capitalized(if words.is_empty() { name } else { &words })
}

fn capitalized(text: &str) -> String {
    let mut rest = text.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

/// One of the catalog's messages, whose backticks mark code.
pub(super) fn sentence(message: &str) -> Markup {
    let first = message.split(' ').next().unwrap_or_default();
    // It may start with a name, whose case matters.
    let is_word = first.chars().all(char::is_alphabetic);
    let message = if is_word { capitalized(message) } else { message.into() };
    html! {
        @for (at, part) in message.split('`').enumerate() {
            @if at % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub(super) fn clipped(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}
