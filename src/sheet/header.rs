//! A sheet's header: where it is, what separates its cells, and what its columns mean.

use anyhow::{Result, bail};
use csv::StringRecord;
use tributary_model::nearest;

/// Titles and notes may stand above the header.
const ROWS_SEARCHED: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Column {
    Id,
    Kind,
    Name,
    Parent,
    Description,
    Overview,
    Links(&'static str),
    Label(String),
    Untitled,
}

/// The titles that are understood, in lower case and with nothing but letters.
const TITLES: [(Column, &[&str]); 8] = [
    (Column::Id, &["id", "termid"]),
    (Column::Kind, &["type", "kind"]),
    (Column::Name, &["name", "term", "displayname", "termname", "businessterm", "glossaryterm"]),
    (Column::Parent, &["category", "parent", "parentcategory"]),
    (Column::Description, &["description", "definition"]),
    (Column::Overview, &["overview"]),
    (Column::Links("synonym"), &["synonyms", "synonym"]),
    (Column::Links("related"), &["related", "relatedterms"]),
];

fn letters(title: &str) -> String {
    title.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn known(title: &str) -> Option<Column> {
    let title = letters(title);
    TITLES
        .into_iter()
        .find(|(_, titles)| titles.contains(&title.as_str()))
        .map(|(column, _)| column)
}

pub(super) fn records(text: &str, delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .into_records()
}

/// The delimiter and the number of the record that is most like a header.
pub(super) fn find(text: &str) -> Option<(u8, usize)> {
    let candidates = [b',', b';', b'\t', b'|'].into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(ROWS_SEARCHED).enumerate().filter_map(
            move |(number, record)| {
                let record = record.ok()?;
                let columns: Vec<Column> = record.iter().filter_map(known).collect();
                let distinct = TITLES.iter().filter(|(column, _)| columns.contains(column)).count();
                (columns.contains(&Column::Name) || columns.contains(&Column::Id))
                    .then_some((distinct, delimiter, number))
            },
        )
    });
    candidates
        .min_by_key(|(distinct, _, number)| (std::cmp::Reverse(*distinct), *number))
        .map(|(_, delimiter, number)| (delimiter, number))
}

/// What each column holds. One that is not known holds a label.
pub(super) fn columns(header: &StringRecord) -> Result<Vec<Column>> {
    let has = |wanted: &str| header.iter().any(|title| letters(title) == wanted);
    let mut columns: Vec<Column> = Vec::new();
    for title in header.iter().map(str::trim) {
        let plain = letters(title);
        let stated = title.strip_prefix("label:");
        let column = match (stated, known(title)) {
            (Some(key), _) => Column::Label(key.trim().into()),
            _ if plain.is_empty() => Column::Untitled,
            _ if plain == "name" && has("displayname") && !has("id") => Column::Id,
            (_, Some(column)) => column,
            _ => {
                let absent = TITLES.iter().filter(|(column, _)| {
                    !header.iter().filter_map(known).any(|other| other == *column)
                });
                if let Some(near) = nearest(
                    &plain,
                    absent
                        .flat_map(|(_, titles)| titles.iter().copied())
                        .filter(|title| title.len() > 4),
                ) {
                    bail!(
                        "the column `{title}` is unknown; did you mean `{near}`? To keep it as a label, call it `label:{plain}`"
                    );
                }
                let words =
                    title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                Column::Label(words.collect::<Vec<_>>().join("_").to_lowercase())
            }
        };
        if let Some(first) =
            columns.iter().position(|other| *other == column && column != Column::Untitled)
        {
            bail!(
                "the columns `{}` and `{title}` say the same thing; keep one",
                header[first].trim()
            );
        }
        columns.push(column);
    }
    Ok(columns)
}
