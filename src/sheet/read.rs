//! A sheet's rows.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use csv::StringRecord;
use tributary_catalog::SheetRow;
use tributary_model::GlossaryKind;

use super::header::{self, Column};
use super::unguarded;

/// Reads the text of the file that errors call `label`.
pub(crate) fn read(label: &str, text: &str) -> Result<Vec<SheetRow>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let Some((delimiter, above)) = header::find(&text) else {
        bail!(
            "{label} has no header row with a `name` or an `id` column; a glossary's CSV starts as in: name,description,category,synonyms"
        );
    };
    let mut records = header::records(&text, delimiter).skip(above);
    let titles = records.next().transpose()?.unwrap_or_default();
    let mut start = Start::of(&titles, &text);
    let mut rows = Vec::new();
    let columns = header::columns(&titles).with_context(|| format!("{label}:{}", start.line))?;
    // A record ends where the next one starts.
    let closed = |start: &Start, end: usize| {
        let raw = text[start.byte..end].trim_end();
        if raw.contains('\n') && raw.matches('"').count() % 2 == 1 {
            bail!(
                "{label}:{}: a quoted cell is never closed; write a quote within one as \"\"",
                start.line
            );
        }
        Ok(())
    };
    for record in records {
        let record = record?;
        let next = Start::of(&record, &text);
        closed(&start, next.byte)?;
        start = next;
        // Pasted from Markdown, a sheet ends in a fence.
        if record != titles && record.iter().any(|cell| !matches!(cell.trim(), "" | "```")) {
            let place = format!("{label}:{}", start.line);
            rows.push(row(&columns, &record, place.clone()).context(place)?);
        }
    }
    closed(&start, text.len())?;
    split_links(&mut rows);
    Ok(rows)
}

/// A cell lists terms, unless all of it is the name of one in the sheet, such as `Acme, Inc.`.
fn split_links(rows: &mut [SheetRow]) {
    let names: HashSet<String> =
        rows.iter().filter(|row| !row.name.is_empty()).map(|row| row.name.to_lowercase()).collect();
    for row in rows {
        for (link_type, cell) in std::mem::take(&mut row.links) {
            if names.contains(&cell.to_lowercase()) {
                row.links.push((link_type, cell));
            } else {
                row.links.extend(listed(&cell).map(|term| (link_type, term.into())));
            }
        }
    }
}

/// Where a record starts, past any blank lines before it.
struct Start {
    byte: usize,
    line: u64,
}

impl Start {
    fn of(record: &StringRecord, text: &str) -> Self {
        let (byte, line) = record
            .position()
            .map_or((0, 1), |position| (position.byte() as usize, position.line()));
        let blank = text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count();
        Self { byte: byte + blank, line: line + blank as u64 }
    }
}

fn row(columns: &[Column], record: &StringRecord, place: String) -> Result<SheetRow> {
    let mut row = SheetRow {
        place,
        kind: GlossaryKind::Term,
        id: String::new(),
        name: String::new(),
        description: None,
        overview: String::new(),
        parent: None,
        labels: BTreeMap::new(),
        links: Vec::new(),
    };
    for (index, raw) in record.iter().enumerate() {
        // Typed with a space after the delimiter, a quoted cell still has its quotes.
        let quoted =
            raw.strip_prefix(' ').and_then(|rest| rest.trim().strip_prefix('"')?.strip_suffix('"'));
        let cell = unguarded(quoted.unwrap_or(raw).trim());
        match columns.get(index).unwrap_or(&Column::Untitled) {
            Column::Id => row.id = cell.into(),
            Column::Name => row.name = cell.into(),
            Column::Kind => row.kind = kind(cell)?,
            Column::Parent => row.parent = Some(cell.into()),
            Column::Description => row.description = Some(cell.into()),
            Column::Overview => row.overview = cell.into(),
            Column::Links(link_type) => row.links.push((*link_type, cell.into())),
            Column::Label(key) => drop(row.labels.insert(key.clone(), cell.into())),
            Column::Untitled if cell.is_empty() => {}
            Column::Untitled => bail!(
                "cell {} is under no column's title; if text has the delimiter in it, put it in quotes",
                index + 1
            ),
        }
    }
    Ok(row)
}

fn kind(cell: &str) -> Result<GlossaryKind> {
    Ok(match cell.to_lowercase().as_str() {
        "" | "term" => GlossaryKind::Term,
        "category" => GlossaryKind::Category,
        "glossary" => GlossaryKind::Glossary,
        _ => bail!(
            "type: `{cell}` is not term, category or glossary; if the column means something else, call it `label:type`"
        ),
    })
}

/// Commas separate only where nothing else does.
fn listed(cell: &str) -> impl Iterator<Item = &str> {
    let separators: &[char] =
        if cell.contains([';', '|', '\n']) { &[';', '|', '\n'] } else { &[','] };
    cell.split(separators).map(str::trim).filter(|item| !item.is_empty())
}
