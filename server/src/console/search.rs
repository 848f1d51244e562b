//! The front page, and search.

use std::collections::BTreeMap;

use maud::{Markup, html};
use tributary_catalog::{Counts, Error, Facets, Hit, Order, Query, Reader, Results};

use super::frame::Section;
use super::icons::Icon;
use super::names::short_name;
use super::widgets::{Tone, badge, counted, empty, label, notice, number, pager, plural, section};
use super::{Address, Page, Visit, prose, tree};
use crate::http::Result;

const PAGE: usize = 20;
const RECENT: usize = 8;
const CHIPS: usize = 8;
/// A filter shows so many choices, and the rest on request.
const CHOICES: usize = 8;
/// What the counts call the group of glossaries.
const GLOSSARIES: &str = "dataplex";
const EXAMPLES: [(&str, &str); 4] = [
    ("column:email", "Tables with such a column"),
    ("has:sensitivity", "Tables that may hold personal data"),
    ("type=table described=false", "Tables that nobody has described"),
    ("updatetime>-7d", "What changed this week"),
];

pub(super) fn page(visit: &Visit) -> Result<Page> {
    let reader = visit.service.read()?;
    let text = visit.query.get("q").trim();
    let [source, entry_type, system] = ["source", "type", "system"].map(|it| visit.query.get(it));
    let is_front = [text, source, entry_type, system] == [""; 4];
    let query = Query {
        text,
        order: if text.is_empty() { Order::Newest } else { Order::Relevance },
        offset: (visit.page() as usize - 1) * PAGE,
        limit: if is_front { RECENT } else { PAGE },
        ..Query::default()
    };
    let main = match reader.browse(&query, Facets { source, entry_type, system }) {
        Ok(found) if is_front => front(&reader, &found),
        Ok(found) => results(visit, &reader, &found),
        Err(Error::Invalid(why)) => html! {
            h1 { "This search can't be read" }
            (notice(Tone::Bad, html! { pre { (why) } }))
            (examples())
        },
        Err(other) => return Err(other.into()),
    };
    let title = if text.is_empty() { "Catalog" } else { text };
    Ok(Page::new(Section::Catalog, title, main).beside(tree::tree(&reader, None, &[])?))
}

fn front(reader: &Reader, found: &Results) -> Markup {
    html! {
        h1 { "Catalog" }
        @if found.total_size == 0 {
            (empty(Icon::Source, "There is nothing to see yet", html! {
                "Tables appear here once " a href="/sources" { "a source" } " that you may read has been synced."
            }))
        } @else {
            p.lead { "Search by name, column or term, or ask a question." }
            .tiles {
                @for (kind, count) in largest(&found.counts.types).into_iter().take(CHOICES) {
                    a.card.tile href=(Address::of("").with("type", kind)) {
                        strong { (number(count as u64)) }
                        span { (Icon::of(kind)) (label(&if count == 1 { kind.into() } else { plural(kind) })) }
                    }
                }
            }
            (examples())
            (section("Last changed", "", hits(reader, &found.results)))
        }
    }
}

fn examples() -> Markup {
    let list = html! {
        .examples {
            @for (query, meaning) in EXAMPLES {
                a.card href=(Address::search(query)) { code { (query) } span { (meaning) } }
            }
        }
    };
    section("Searches to try", "", list)
}

fn results(visit: &Visit, reader: &Reader, found: &Results) -> Markup {
    let text = visit.query.get("q");
    let Counts { sources, types, systems } = &found.counts;
    let filters = [("source", sources), ("system", systems), ("type", types)];
    let is_filtered = filters.iter().any(|(key, _)| !visit.query.get(key).is_empty());
    html! {
        h1 {
            (counted(found.total_size as u64, "result"))
            @if !text.is_empty() { span.muted { " for “" (text) "”" } }
        }
        .filters { @for (key, counts) in filters { (filter(visit, key, counts)) } }
        @if !found.results.is_empty() {
            (hits(reader, &found.results))
        } @else if is_filtered {
            (empty(Icon::Search, "Nothing matches with these filters", html! {
                a href=(Address::search(text)) { "Search without them" }
            }))
        } @else if found.total_size == 0 {
            (empty(Icon::Search, "Nothing matches", "Every word must match. Try fewer, or end with a question mark to match any."))
            (examples())
        }
        (pager(visit, found.more))
    }
}

fn largest(counts: &BTreeMap<String, usize>) -> Vec<(&str, usize)> {
    let mut all: Vec<_> = counts.iter().map(|(name, count)| (name.as_str(), *count)).collect();
    all.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    all
}

fn filter(visit: &Visit, key: &str, counts: &BTreeMap<String, usize>) -> Markup {
    let chosen = visit.query.get(key);
    let mut all = largest(counts);
    if !chosen.is_empty() && all.iter().take(CHOICES).all(|(name, _)| *name != chosen) {
        all.retain(|(name, _)| *name != chosen);
        all.insert(0, (chosen, counts.get(chosen).copied().unwrap_or(0)));
    }
    let choices = |some: &[(&str, usize)]| {
        html! {
            @for (name, count) in some {
                @let is_chosen = *name == chosen;
                a.choice href=(visit.here().without("page").with(key, if is_chosen { "" } else { name }))
                    aria-current=[is_chosen.then_some("true")] {
                    (if key == "source" && *name == GLOSSARIES { "glossaries" } else { name }) " " small { (number(*count as u64)) } @if is_chosen { (Icon::Close) }
                }
            }
        }
    };
    let (first, rest) = all.split_at(CHOICES.min(all.len()));
    html! {
        @if !all.is_empty() {
            .filter role="group" aria-label=(label(key)) {
                span { (label(key)) }
                (choices(first))
                @if !rest.is_empty() { details { summary { (rest.len()) " more" } (choices(rest)) } }
            }
        }
    }
}

fn hits(reader: &Reader, all: &[Hit]) -> Markup {
    html! {
        ol.card.rows.hits {
            @for Hit { entry, matched_columns, matched_terms } in all {
                li {
                    span.emblem { (Icon::of(&entry.type_id)) }
                    div {
                        .line {
                            a.title href=(Address::entry(&entry.name)) { (entry.display_name) }
                            (badge(Tone::Plain, &entry.type_id))
                            span.name.muted { (entry.name.dotted()) }
                        }
                        @if entry.description.is_some() { p.clamped { (prose::summary(entry)) } }
                        @if matched_columns.len() + matched_terms.len() > 0 {
                            .chips {
                                @for column in matched_columns.iter().take(CHIPS) {
                                    a.chip.name href=(Address::column(&entry.name, column)) { (Icon::Column) (column) }
                                }
                                @if matched_columns.len() > CHIPS { small { "and " (matched_columns.len() - CHIPS) " more" } }
                                @for term in matched_terms.iter().take(CHIPS) {
                                    a.chip.term href=(Address::of(term)) { (Icon::Term) (short_name(reader, &term.entry())) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
