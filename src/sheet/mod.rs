//! Glossaries as the CSV that spreadsheets save and open.

mod header;
mod read;

use std::collections::BTreeSet;
use std::io::{self, Write};

use tributary_catalog::GlossaryItem;
use tributary_model::{GlossaryKind, GlossaryName};

pub(crate) use read::read;

/// Writes a glossary so that [`read`] gives it back.
pub(crate) fn write(items: &[GlossaryItem], out: &mut impl Write) -> io::Result<()> {
    let labels: BTreeSet<&String> = items.iter().flat_map(|item| item.labels.keys()).collect();
    let titles =
        ["id", "type", "name", "category", "description", "overview", "synonyms", "related"]
            .map(String::from);
    let mut sheet = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    sheet
        .write_record(titles.into_iter().chain(labels.iter().map(|key| format!("label:{key}"))))?;
    for item in items {
        let terms = |terms: &[GlossaryName]| {
            terms.iter().map(|term| item.name.spell(term)).collect::<Vec<_>>().join("; ")
        };
        let category =
            item.parent.as_ref().filter(|parent| parent.kind() == GlossaryKind::Category);
        let cells = [
            item.name.id(),
            item.kind.word(),
            &item.display_name,
            category.map_or("", GlossaryName::id),
            &item.description,
            &item.overview,
            &terms(&item.synonyms),
            &terms(&item.related),
        ];
        let values = labels.iter().map(|key| item.labels.get(*key).map_or("", String::as_str));
        sheet.write_record(
            cells
                .into_iter()
                .chain(values)
                .map(|cell| if needs_guard(cell) { format!("'{cell}") } else { cell.into() }),
        )?;
    }
    let bytes = sheet.into_inner().map_err(|error| error.into_error())?;
    // Without the mark, Excel takes the file for one in its own code page.
    if !bytes.is_ascii() {
        out.write_all("\u{feff}".as_bytes())?;
    }
    out.write_all(&bytes)
}

/// Whether a spreadsheet might run a cell. One that only looks guarded is guarded again, so that
/// taking one `'` off always gives the text back.
fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches(|c: char| c == '\'' || c.is_whitespace())
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
