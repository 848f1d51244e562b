//! What surrounds every page: the head, the bar, notices, and the page of an error.

use hyper::http::request::Parts;
use maud::{DOCTYPE, Markup, html};

use super::icons::{self, Icon};
use super::widgets::{Tone, notice, sentence};
use super::{Address, Fields, Visit, assets, sign_in};
use crate::http::{Code, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Catalog,
    Glossary,
    Types,
    Sources,
}

const SECTIONS: [(Section, &str, &str); 4] = [
    (Section::Catalog, "Catalog", ""),
    (Section::Glossary, "Glossary", "glossary"),
    (Section::Types, "Types", "types"),
    (Section::Sources, "Sources", "sources"),
];

/// What a form has just done. An address names one of these, so no link can put words on a page.
#[derive(Debug, Clone, Copy)]
pub(super) enum Done {
    Saved,
    Reverted,
    Removed,
    Attached,
    Moved,
    MovedInPart,
    Confirmed,
    Unconfirmed,
    Rejected,
    Restored,
}

const DONE: [(Done, &str); 10] = [
    (Done::Saved, "Saved"),
    (Done::Reverted, "Saved. Each text that you emptied is the generated one again"),
    (Done::Removed, "Removed"),
    (Done::Attached, "The term is attached"),
    (Done::Moved, "The curation is moved"),
    (Done::MovedInPart, "The curation is moved, except where it would have replaced another value"),
    (Done::Confirmed, "The join is confirmed, and will outlast every run"),
    (Done::Unconfirmed, "The confirmation is taken back"),
    (Done::Rejected, "The join is rejected, and will stay hidden"),
    (Done::Restored, "The rejection is taken back"),
];

pub(super) struct Page {
    pub(super) title: String,
    pub(super) section: Section,
    /// What stands beside it.
    pub(super) side: Option<Markup>,
    pub(super) main: Markup,
}

impl Page {
    pub(super) fn new(section: Section, title: impl Into<String>, main: Markup) -> Self {
        Self { title: title.into(), section, side: None, main }
    }

    pub(super) fn beside(self, side: Markup) -> Self {
        Self { side: Some(side), ..self }
    }
}

pub(super) struct Chrome {
    /// Without one, the system's.
    theme: Option<String>,
    /// The principal who is signed in.
    pub(super) user: Option<String>,
    /// The texts of a form that was sent, which the page of an error gives back.
    typed: Vec<String>,
}

impl Chrome {
    pub(super) fn of(head: &Parts) -> Self {
        let theme = sign_in::cookie(&head.headers, "tributary-theme");
        Self {
            theme: theme.filter(|theme| theme == "light" || theme == "dark"),
            user: None,
            typed: Vec::new(),
        }
    }

    pub(super) fn keep_typed(&mut self, form: Option<&Fields>) {
        let is_text = |name: &str| {
            name.starts_with("f.") || ["question", "sql", "called", "meaning"].contains(&name)
        };
        let fields = form.into_iter().flat_map(|form| &form.0).filter(|(name, _)| is_text(name));
        self.typed =
            fields.flat_map(|(_, texts)| texts).filter(|text| !text.is_empty()).cloned().collect();
    }

    pub(super) fn around(&self, page: Page, visit: &Visit) -> Markup {
        let done = DONE.iter().find(|(done, _)| format!("{done:?}") == visit.query.get("done"));
        let body = html! {
            a.skip href="#main" { "Skip to the content" }
            (self.bar(Some(page.section), visit.query.get("q")))
            .layout.with-side[page.side.is_some()] {
                main #main tabindex="-1" {
                    @if let Some(why) = &visit.refusal {
                        (notice(Tone::Bad, html! { strong { "Nothing was changed. " } (sentence(&why.message)) }))
                    }
                    (page.main)
                }
                @if let Some(side) = page.side { aside.side { (side) } }
            }
            #toast.toast role="status" { @if let Some((_, words)) = done { (words) } }
        };
        self.document(&page.title, body)
    }

    /// A page with nothing round it.
    pub(super) fn bare(&self, title: &str, content: Markup) -> Markup {
        self.document(title, html! { main.alone { (content) } })
    }

    pub(super) fn error(&self, Status { code, message }: Status) -> Markup {
        let title = match code {
            Code::NotFound => "There is nothing here",
            Code::PermissionDenied => "You may not do this",
            Code::Unauthenticated => "You are signed out",
            Code::Internal => "Something went wrong",
            _ => "This can't be shown",
        };
        let body = html! {
            (self.bar(None, ""))
            main.alone { .empty {
                (Icon::Warning)
                h1 { (title) }
                p { (sentence(&message)) }
                @if !self.typed.is_empty() {
                    p { "Nothing was saved. This is what you typed:" }
                    pre.sql { (self.typed.join("\n\n")) }
                }
                a.button href="/" { @if code == Code::Unauthenticated { "Sign in" } @else { "Back to the catalog" } }
            } }
        };
        self.document(title, body)
    }

    fn bar(&self, current: Option<Section>, query: &str) -> Markup {
        html! {
            header.bar {
                a.brand href="/" aria-label="Tributary" { (icons::logo()) span { "Tributary" } }
                nav aria-label="Sections" {
                    @for (section, label, path) in SECTIONS {
                        a href=(Address::of(path)) aria-current=[(Some(section) == current).then_some("page")] { (label) }
                    }
                }
                form.find role="search" action="/" {
                    (Icon::Search)
                    input #q type="search" name="q" value=(query) aria-label="Search the catalog" aria-keyshortcuts="/"
                        placeholder="Search tables, columns and terms" autocomplete="off" spellcheck="false";
                    kbd aria-hidden="true" { "/" }
                }
                .account {
                    button.quiet #theme type="button" aria-label="Switch between light and dark" title="Light or dark" { (Icon::Theme) }
                    @if let Some(user) = &self.user {
                        span.user title=(user) { (user) }
                        form method="post" action="/sign-out" { button.quiet { "Sign out" } }
                    }
                }
            }
        }
    }

    fn document(&self, title: &str, body: Markup) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" data-theme=[&self.theme] {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · Tributary" }
                    link rel="icon" href=(assets::address("icon.svg"));
                    link rel="stylesheet" href=(assets::address("console.css"));
                    script type="module" src=(assets::address("console.js")) {}
                    script type="module" src=(assets::address("forms.js")) {}
                }
                body { (body) }
            }
        }
    }
}
