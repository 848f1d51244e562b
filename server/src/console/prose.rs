//! Descriptions and rich text. This is the one place where stored text becomes markup, and only
//! through the sanitizer.

use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser};
use tributary_catalog::Summary;
use tributary_model::{Description, TextFormat};

use super::graph::fitted;
use super::widgets::{clipped, origin};

/// Parsing deeply nested markup takes time that grows with its square, so a longer text is shown as it was written.
const RICH_BYTES: usize = 64 << 10;
const BRIEF_CHARACTERS: usize = 400;
/// Of the name of the column that a description is copied from.
const ORIGINAL_CELLS: usize = 52;
const TAGS: &str = "a b blockquote br code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre s span \
    strong sub sup table tbody td th thead tr u ul";
const SPANS: [&str; 2] = ["colspan", "rowspan"];
/// The starts of the tags that keep words apart.
const BLOCKS: [&str; 6] = ["<p", "<br", "<li", "<div", "<t", "</h"];

static SANITIZER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let mut builder = Builder::default();
    builder
        .tags(TAGS.split_whitespace().collect())
        .generic_attributes([].into())
        .tag_attributes(
            [
                ("a", ["href"].into()),
                ("ol", ["start"].into()),
                ("li", ["value"].into()),
                ("td", SPANS.into()),
                ("th", SPANS.into()),
            ]
            .into(),
        )
        .url_schemes(["http", "https", "mailto"].into())
        .url_relative(UrlRelative::Deny);
    builder
});

static STRIPPER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let mut builder = Builder::empty();
    builder.clean_content_tags(["script", "style"].into());
    builder
});

/// Unsafe HTML, of a text that is rich.
fn unclean(text: &str, format: TextFormat) -> Option<String> {
    match format {
        _ if text.len() > RICH_BYTES => None,
        TextFormat::Plain => None,
        TextFormat::Html => Some(text.into()),
        TextFormat::Markdown => {
            let events =
                Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
            let as_text = events.map(|event| match event {
                Event::Html(tag) | Event::InlineHtml(tag) => Event::Text(tag),
                other => other,
            });
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, as_text);
            Some(html)
        }
    }
}

pub(super) fn rich(text: &str, format: TextFormat) -> Markup {
    match unclean(text, format) {
        Some(html) => html! { .prose { (PreEscaped(SANITIZER.clean(&html).to_string())) } },
        None => html! { .prose.verbatim { (text) } },
    }
}

/// The start of a text, without its markup.
pub(super) fn brief(text: &str, format: TextFormat) -> Markup {
    let room = if format == TextFormat::Plain { 1 } else { 4 };
    let start = clipped(text, room * BRIEF_CHARACTERS);
    match unclean(&start, format) {
        Some(html) => {
            let spaced =
                BLOCKS.iter().fold(html, |html, tag| html.replace(tag, &format!(" {tag}")));
            PreEscaped(STRIPPER.clean(&spaced).to_string())
        }
        None => html! { (start) },
    }
}

pub(super) fn summary(entry: &Summary) -> Markup {
    brief(entry.description.as_deref().unwrap_or_default(), entry.format)
}

/// The one that readers see, and beneath it the other writers'.
pub(super) fn descriptions(all: &[Description]) -> Markup {
    html! {
        @for (at, one) in all.iter().enumerate() {
            .description.masked[at > 0] { (rich(&one.text, one.format)) (author(one)) }
        }
    }
}

/// Whose words a description is.
pub(super) fn author(description: &Description) -> Markup {
    match &description.copied_from {
        Some(original) => html! {
            span.badge.plain title={ "This column is a copy of " (original) ", and has no description of its own" } {
                "From " (fitted(original, ORIGINAL_CELLS))
            }
        },
        None => origin(description.writer, description.from.as_deref()),
    }
}

/// A link, if the text is an address on the web.
pub(super) fn outside_link(address: &str, title: &str) -> Markup {
    let url = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    html! {
        @match url {
            Some(url) => a href=(url) rel="noopener noreferrer" { (if title.is_empty() { address } else { title }) },
            None => { (title) " " (address) }
        }
    }
}
