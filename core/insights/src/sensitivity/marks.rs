//! Which of a table's columns hold personal data, from all that is known of them.

use tributary_model::{ColumnPath, PersonalData, Sensitivity};

use super::likeness::has_enough_columns;
use crate::table::{Class, Column};
use crate::{Table, words};

/// How much of a column is kept from readers, least first. It passes on to what a view makes of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    /// Only its range shows.
    RangeOnly,
    /// Nothing of its values shows.
    Hidden,
    Personal(PersonalData),
}

impl Secrecy {
    /// What passes on to a column that only may be made from this one. It is hidden, but not marked.
    pub(super) fn of_a_guess(self) -> Self {
        self.min(Self::Hidden)
    }
}

/// What a view's query gives.
#[derive(Default)]
pub struct Outputs {
    /// Each column's name, with the secrecy of what it is made from.
    pub(crate) columns: Vec<(String, Option<Secrecy>)>,
    /// Whether every name in the query is known, in tables that may show values.
    pub(crate) are_traced: bool,
}

impl Column {
    fn looks_personal(&self) -> Option<Sensitivity> {
        let by_values = self.sample.as_ref().and_then(|sample| sample.personal).map(super::seen);
        by_values.or_else(|| self.suggested.clone()).or_else(|| self.inherited.clone())
    }

    /// `None` if all its values may show.
    pub(crate) fn secrecy(&self) -> Option<Secrecy> {
        let is_cleared = self.ruled == Some(PersonalData::None);
        self.personal().map(Secrecy::Personal).or(self.hidden.filter(|_| !is_cleared))
    }

    /// The personal data that a person or the source says that it holds.
    pub(super) fn marked(&self) -> Option<PersonalData> {
        self.ruled.filter(|kind| *kind != PersonalData::None)
    }

    /// The personal data that it holds, by people's word or else by its looks.
    pub(crate) fn personal(&self) -> Option<PersonalData> {
        let by_values = self.sample.as_ref().and_then(|sample| sample.personal);
        let other = self.suggested.as_ref().or(self.inherited.as_ref()).map(|found| found.kind);
        self.ruled.or(by_values).or(other).filter(|kind| *kind != PersonalData::None)
    }
}

impl Table {
    /// Whether the column of this name holds personal data, by people's word or else by its looks.
    pub fn is_personal(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name && column.personal().is_some())
    }

    /// The columns and nested fields that look personal, and why.
    pub fn sensitivities(&self) -> Vec<(ColumnPath, Sensitivity)> {
        let found =
            |column: &Column| Some((ColumnPath::of([&column.name]), column.looks_personal()?));
        self.columns.iter().filter_map(found).chain(self.personal_fields.iter().cloned()).collect()
    }

    /// Whether its rows are about people, by its name or by its columns.
    pub(crate) fn is_of_people(&self) -> bool {
        use PersonalData::{BirthDate, Email, NationalId, PersonName, Phone};
        let identifies = |column: &Column| {
            matches!(column.personal(), Some(PersonName | Email | Phone | NationalId | BirthDate))
        };
        super::is_of_people(&words::split(self.leaf())) || self.columns.iter().any(identifies)
    }

    /// Whether any of its columns could be one that a person marked: under a new name or, in a view,
    /// by a way that can't be followed.
    pub(crate) fn hides_all_values(&self) -> bool {
        !self.lost_marks.is_empty() || self.is_view && !self.is_traced
    }

    /// Takes what the columns of a view's query are made from. Says whether that is news.
    pub fn inherit(&mut self, Outputs { columns: outputs, are_traced }: &Outputs) -> bool {
        // A view may rename its query's columns.
        let by_place = outputs.len() == self.columns.len();
        let mut is_news = std::mem::replace(&mut self.is_traced, *are_traced) != *are_traced;
        for at in 0..self.columns.len() {
            let own = &self.columns[at].name;
            let by_name = || {
                let namesakes = outputs.iter().filter(|(name, _)| name.eq_ignore_ascii_case(own));
                let any =
                    || outputs.iter().filter_map(|(_, it)| *it).max().map(Secrecy::of_a_guess);
                namesakes.map(|(_, it)| *it).max().unwrap_or_else(any)
            };
            let secrecy = if by_place { outputs[at].1 } else { by_name() };
            is_news |= self.take_secrecy(at, secrecy, super::inherited);
        }
        is_news
    }

    /// Gives a column the secrecy of what it is made from. Says whether that is news.
    pub(super) fn take_secrecy(
        &mut self,
        at: usize,
        secrecy: Option<Secrecy>,
        explained: fn(PersonalData) -> Sensitivity,
    ) -> bool {
        let mut is_news = false;
        if let Some(Secrecy::Personal(kind)) = secrecy {
            is_news = self.take_on(at, Some(explained(kind)));
        }
        // A boolean takes no mark, and must be hidden all the same.
        let hidden = secrecy.map(|secrecy| secrecy.min(Secrecy::Hidden));
        if hidden > self.columns[at].hidden {
            self.columns[at].hidden = hidden;
            is_news = true;
        }
        is_news
    }

    /// The personal data in a column.
    pub fn personal_at(&self, column: usize) -> Option<PersonalData> {
        self.columns[column].personal()
    }

    /// Takes word that a column refers to a key that is not personal, in a table of this name. It is
    /// unmarked if its own name only says which table that is, as `tax_id` does of `taxes`.
    pub fn refers_to_plain_key(&mut self, column: usize, table: &str) {
        let column = &mut self.columns[column];
        let is_in_name = |stem: &String| {
            words::split(table)
                .iter()
                .any(|word| words::numberless(word) == words::numberless(stem))
        };
        if matches!(&column.words[..], [.., stem, last] if last == "id" && is_in_name(stem)) {
            column.suggested = None;
        }
    }

    /// Takes word that a column refers to a key of personal data. Says whether that is news.
    pub fn refers_to_personal_key(&mut self, column: usize, kind: PersonalData) -> bool {
        self.take_on(column, Some(super::referring(kind)))
    }

    /// Whether a person or the source calls any of its columns personal.
    pub fn has_marks(&self) -> bool {
        !self.lost_marks.is_empty() || self.columns.iter().any(|column| column.marked().is_some())
    }

    /// Takes on the marks of a table that is gone, and had most of the same columns. Where a source has
    /// no stable ids, that is all that shows of a rename.
    pub fn heed_marks_of(&mut self, gone: &Self) {
        let place = |name: &str| self.columns.iter().position(|column| column.name == name);
        let shared = gone.columns.iter().filter(|column| place(&column.name).is_some()).count();
        let all = gone.columns.len();
        let differs_in_one_name = all == self.columns.len() && shared + 1 == all && shared > 0;
        if self.name == gone.name || !has_enough_columns(shared, all) && !differs_in_one_name {
            return;
        }
        let mut marked = Vec::new();
        let mut lost = gone.lost_marks.clone();
        for column in &gone.columns {
            match (column.marked(), place(&column.name)) {
                (Some(kind), Some(at)) => marked.push((at, kind)),
                (Some(_), None) => lost.push(column.name.clone()),
                (None, _) => {}
            }
        }
        // A column may have been renamed along with its table.
        self.lost_marks.extend(lost.iter().map(|column| format!("{column} (of {})", gone.leaf())));
        for (at, kind) in marked {
            let reason =
                format!("It is marked in {}, which is gone and had the same columns.", gone.leaf());
            self.take_on(at, Some(Sensitivity { kind, reason }));
        }
    }

    /// Gives a column what another column holds. Says whether that is news.
    fn take_on(&mut self, at: usize, found: Option<Sensitivity>) -> bool {
        let column = &mut self.columns[at];
        let is_news =
            found.is_some() && column.inherited.is_none() && column.class != Class::Boolean;
        if is_news {
            column.inherited = found;
            self.sample().into_iter().for_each(|sample| self.attach(sample));
        }
        is_news
    }
}
