//! Columns that the database computes from others of the same row, and that show no more than those.

use tributary_model::Field;
use tributary_sql::words_in;

use super::Secrecy;
use crate::{Dialect, Table};

/// The columns that a column is computed from.
#[derive(Debug, Clone)]
pub(crate) enum Inputs {
    /// Those in these places. An ordinary column has none.
    Known(Vec<usize>),
    /// Any of them.
    Unknown,
}

impl Inputs {
    /// Those of one of a table's fields.
    pub(crate) fn of(field: &Field<'_>, fields: &[Field<'_>], dialect: Dialect) -> Self {
        let words = match (field.annotations.get("generated"), &field.default_value) {
            // SQLite tells only how the column is kept.
            (Some(kept), _) if kept == "virtual" || kept == "stored" => None,
            (Some(expression), _) => words_in(expression, dialect),
            // A default in MySQL may name other columns, and then has them in quotes.
            (None, Some(default)) if dialect == Dialect::Mysql && default.contains('`') => {
                words_in(default, dialect)
            }
            (None, _) => Some(Vec::new()),
        };
        let Some(words) = words else { return Self::Unknown };
        let places = words.iter().filter_map(|word| {
            let exact = fields.iter().position(|other| other.name == *word);
            exact.or_else(|| fields.iter().position(|it| it.name.eq_ignore_ascii_case(word)))
        });
        Self::Known(places.collect())
    }
}

impl Table {
    /// Gives each computed column the secrecy of its inputs, which may be computed too. Says whether
    /// that is news.
    pub fn trace_computed_columns(&mut self) -> bool {
        let (mut is_news, mut goes_on) = (false, true);
        while std::mem::take(&mut goes_on) {
            for at in 0..self.columns.len() {
                goes_on |= self.take_secrecy(at, self.secrecy_of_inputs(at), super::computed);
            }
            is_news |= goes_on;
        }
        is_news
    }

    fn secrecy_of_inputs(&self, at: usize) -> Option<Secrecy> {
        let of = |input: usize| self.columns[input].secrecy().filter(|_| input != at);
        match &self.columns[at].inputs {
            Inputs::Known(inputs) => inputs.iter().copied().filter_map(of).max(),
            Inputs::Unknown => {
                (0..self.columns.len()).filter_map(of).max().map(Secrecy::of_a_guess)
            }
        }
    }
}
