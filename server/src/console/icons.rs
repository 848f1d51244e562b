//! Icons, as strokes in a square of 16.

use maud::{Markup, Render, html};

use super::assets;

#[derive(Clone, Copy)]
pub(super) enum Icon {
    Source,
    Database,
    Folder,
    Table,
    View,
    Column,
    Book,
    Term,
    Box,
    Key,
    Link,
    Graph,
    Flow,
    Sparkle,
    Clock,
    Search,
    Theme,
    Copy,
    Edit,
    Plus,
    Minus,
    Fit,
    Close,
    Check,
    Warning,
    Shield,
    Sync,
}

impl Icon {
    /// For an entry of the type with this id.
    pub(super) fn of(entry_type: &str) -> Self {
        match entry_type {
            "database" => Self::Database,
            "namespace" | "job-namespace" | "glossary-category" => Self::Folder,
            "table" => Self::Table,
            "view" => Self::View,
            "job" => Self::Sync,
            "glossary" => Self::Book,
            "glossary-term" => Self::Term,
            _ => Self::Box,
        }
    }

    pub(super) fn strokes(self) -> &'static str {
        match self {
            Self::Source => "M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01",
            Self::Database => {
                "M3 4c0-2.7 10-2.7 10 0s-10 2.7-10 0v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0"
            }
            Self::Folder => "M2 3.5h4l1.5 2H14v7H2z",
            Self::Table => "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
            Self::View => {
                "M1.5 8c3-6 10-6 13 0-3 6-10 6-13 0zM6.2 8a1.8 1.8 0 1 0 3.6 0 1.8 1.8 0 1 0-3.6 0"
            }
            Self::Column => "M5 2h6v12H5zM5 5.5h6",
            Self::Book => {
                "M8 4.5C7 3 4.5 2.8 2 3v9.5c2.5-.2 5 0 6 1.2 1-1.2 3.5-1.4 6-1.2V3c-2.5-.2-5 0-6 1.5v9"
            }
            Self::Term => "M2.5 2.5H8l6 6L8.5 14l-6-6zM5.5 5.5h.01",
            Self::Box => "M8 1.8 13.5 5v6L8 14.2 2.5 11V5zM2.5 5 8 8l5.5-3M8 8v6",
            Self::Key => "M2 11a3 3 0 1 0 6 0 3 3 0 1 0-6 0M7.2 8.8l6.3-6.3M11.5 4.5l2 2",
            Self::Link => {
                "M6 10l4-4M7.5 4l.7-.7a3.2 3.2 0 0 1 4.5 4.5l-.7.7M8.5 12l-.7.7a3.2 3.2 0 0 1-4.5-4.5L4 7.5"
            }
            Self::Graph => "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
            Self::Flow => "M1.5 3.5C6 3.5 5 8 9 8h5.5M1.5 12.5C6 12.5 5 8 9 8M11.5 5l3 3-3 3",
            Self::Sparkle => {
                "M8 2c.6 3.7 2.3 5.4 6 6-3.7.6-5.4 2.3-6 6-.6-3.7-2.3-5.4-6-6 3.7-.6 5.4-2.3 6-6z"
            }
            Self::Clock => "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 4.5V8l2.3 1.5",
            Self::Search => "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M10.3 10.3 14 14",
            Self::Theme => "M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z",
            Self::Copy => "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
            Self::Edit => "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Minus => "M3 8h10",
            Self::Fit => "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Check => "M3 8.5 6.5 12 13 4.5",
            Self::Warning => "M8 2.2 14.5 13.5h-13zM8 6.5v3M8 11.5h.01",
            Self::Shield => "M8 1.8 13 3.7V8c0 3-2 5-5 6.2C5 13 3 11 3 8V3.7z",
            Self::Sync => {
                "M13.5 7A5.6 5.6 0 0 0 3.3 5M3 2v3.3h3.3M2.5 9a5.6 5.6 0 0 0 10.2 2M13 14v-3.3H9.7"
            }
        }
    }
}

impl Render for Icon {
    fn render(&self) -> Markup {
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(self.strokes()) {} } }
    }
}

pub(super) fn logo() -> Markup {
    html! { img.logo src=(assets::address("icon.svg")) alt="" width="26" height="26"; }
}
