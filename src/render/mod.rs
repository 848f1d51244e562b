//! Results as people and programs read them.

pub(crate) mod changes;
pub(crate) mod connectors;
pub(crate) mod entry;
pub(crate) mod graph;
pub(crate) mod insights;
pub(crate) mod lineage;
pub(crate) mod links;
pub(crate) mod names;
pub(crate) mod runs;
pub(crate) mod text;

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

/// Standard output and error. Text goes through [`text::plain`] on its way, so no source can command a terminal.
pub(crate) struct Out {
    pub(crate) json: bool,
    pub(crate) writer: BufWriter<Box<dyn Write + Send>>,
    pub(crate) errors: Errors,
    /// Whether this process's standard error is the user's, so that progress bars may be drawn on it.
    pub(crate) is_own_terminal: bool,
    /// How a suggested command starts, so that it reaches the same catalog as this one.
    pub(crate) program: String,
}

/// Standard error, which several threads may write to.
#[derive(Clone)]
pub(crate) struct Errors(Arc<Mutex<Box<dyn Write + Send>>>);

impl Errors {
    /// Writes a line. That standard error is closed is no reason to stop.
    pub(crate) fn line(&self, text: &str) {
        let mut errors = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        drop(errors.write_all(format!("{text}\n").as_bytes()));
    }
}

impl Out {
    pub(crate) fn new(
        json: bool,
        out: Box<dyn Write + Send>,
        errors: Box<dyn Write + Send>,
    ) -> Self {
        Self {
            json,
            writer: BufWriter::with_capacity(1 << 16, out),
            errors: Errors(Arc::new(Mutex::new(errors))),
            is_own_terminal: false,
            program: "tributary".into(),
        }
    }

    /// This process's own standard output and error.
    pub(crate) fn terminal(json: bool) -> Self {
        let streams = Self::new(json, Box::new(io::stdout()), Box::new(io::stderr()));
        Self { is_own_terminal: true, ..streams }
    }

    /// Writes a line to standard error.
    pub(crate) fn note(&self, text: &str) {
        self.errors.line(text);
    }

    pub(crate) fn warn(&self, text: impl std::fmt::Display) {
        self.note(&text::plain(&format!("warning: {text}")));
    }

    pub(crate) fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut self.writer, value)?;
        writeln!(self.writer)
    }

    pub(crate) fn line(&mut self, line: impl AsRef<str>) -> io::Result<()> {
        writeln!(self.writer, "{}", text::plain(line.as_ref()).trim_end())
    }

    /// Prints `value` for a program, or `line` for a person.
    pub(crate) fn either(
        &mut self,
        value: &impl Serialize,
        line: impl AsRef<str>,
    ) -> io::Result<()> {
        if self.json { self.value(value) } else { self.line(line) }
    }

    pub(crate) fn indented(&mut self, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| self.line(format!("  {}", line.replace('\t', "    "))))
    }

    /// Prints lines under a title, if there are any.
    pub(crate) fn section(&mut self, title: &str, lines: Vec<String>) -> io::Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        self.line("")?;
        self.line(title)?;
        lines.iter().try_for_each(|line| self.line(format!("  {}", line.replace('\t', "    "))))
    }

    /// Prints each label that has a value.
    pub(crate) fn facts<'a>(
        &mut self,
        facts: impl IntoIterator<Item = (&'a str, String)>,
    ) -> io::Result<()> {
        let rows: Vec<_> = facts
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| [label.to_owned(), value])
            .collect();
        self.table(["", ""], &rows)
    }

    /// Prints aligned columns, leaving out any that is empty in every row.
    pub(crate) fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: &[[String; N]],
    ) -> io::Result<()> {
        let used: [bool; N] =
            std::array::from_fn(|column| rows.iter().any(|row| !row[column].is_empty()));
        let cells = |row: [&str; N]| {
            row.into_iter()
                .zip(used)
                .filter(|(_, used)| *used)
                .map(|(cell, _)| text::cell(cell))
                .collect::<Vec<_>>()
        };
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        if header.iter().any(|title| !title.is_empty()) {
            table.add_row(cells(header));
        }
        table.add_rows(rows.iter().map(|row| cells(row.each_ref().map(String::as_str))));
        table.column_iter_mut().for_each(|column| {
            column.set_padding((0, 2));
        });
        if rows.is_empty() { Ok(()) } else { table.lines().try_for_each(|line| self.line(line)) }
    }
}
