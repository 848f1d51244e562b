//! What reading one statement gives.

use std::collections::BTreeSet;
use std::fmt;

use crate::parse::{DEPTH, STATEMENT_BYTES, STATEMENT_TOKENS};
use crate::{Inflow, QueryLineage, TableName};

const GAPS_NAMED: usize = 3;

/// What a statement does with the stored tables, which are given by their numbers.
#[derive(Debug, Default)]
pub struct Analysis {
    /// The tables that it names, to read or to write them.
    pub tables: BTreeSet<usize>,
    /// Those whose columns it takes without naming them, as `*` does.
    pub starred: BTreeSet<usize>,
    /// The columns that it holds equal, for each two mentions of tables.
    pub joins: BTreeSet<[JoinedColumns; 2]>,
    /// What it gives, if it is a query or defines a view.
    pub result: Option<QueryLineage>,
    /// What it puts in stored tables.
    pub writes: Vec<TableWrite>,
    /// Whether it changes any table, stored or not. If so, it matters each time that it runs.
    pub has_effects: bool,
    /// What could not be followed. The rest holds all the same.
    pub gaps: BTreeSet<Gap>,
    /// Whether it uses a name that the stored schemas can't confirm, such as a variable, a field
    /// of a JSON value, or a function in `FROM`.
    pub has_unconfirmed_names: bool,
    /// Whether it calls a table as only Tributary's own queries do.
    pub is_generated: bool,
}

impl Analysis {
    /// Whether it could be parsed and walked. If not, only its tables are known.
    pub fn is_parsed(&self) -> bool {
        !self.gaps.iter().any(|gap| matches!(gap, Gap::Unparsed | Gap::OverLimit(_)))
    }

    /// Its first gaps in words, if it has any.
    pub fn gaps_in_words(&self) -> Option<String> {
        let mut words: Vec<_> = self.gaps.iter().take(GAPS_NAMED).map(Gap::to_string).collect();
        words.extend((self.gaps.len() > GAPS_NAMED).then(|| "…".into()));
        (!words.is_empty()).then(|| words.join("; "))
    }

    /// Whether every name in it is that of a known table or column, so that it reads nothing else.
    pub fn is_confirmed(&self) -> bool {
        self.gaps.is_empty() && !self.has_unconfirmed_names
    }
}

/// One side of a join.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct JoinedColumns {
    /// The table's number.
    pub table: usize,
    /// The places of its columns, in step with the other side's.
    pub columns: Vec<usize>,
}

/// What a statement puts in one stored table.
#[derive(Debug)]
pub struct TableWrite {
    /// The table's number.
    pub table: usize,
    /// Where the data comes from.
    pub flow: Inflow,
}

/// Why a statement could not be followed in full. It holds names, and never a literal value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// It is past a limit.
    OverLimit(StatementLimit),
    /// It can't be parsed.
    Unparsed,
    /// No table has this name, or several do.
    MissingTable(TableName),
    /// The table exists, but its columns are not known.
    UnknownColumns(TableName),
    /// No table in sight has this column.
    MissingColumn(String),
    /// Several tables in sight have this column, or may have it.
    AmbiguousColumn(String),
    /// Two lists of columns that go together by position differ in length.
    ColumnCount,
    /// An argument of a function can't be parsed.
    UnparsedArgument,
    /// It uses this construct, whose columns are not followed.
    Unsupported(&'static str),
}

/// A limit on one statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StatementLimit {
    /// Its length, in bytes or in tokens.
    Size,
    /// How deeply its parts are nested.
    Depth,
    /// The steps that parsing it and following its columns take.
    Work,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverLimit(StatementLimit::Size) => {
                let kib = STATEMENT_BYTES >> 10;
                write!(f, "it is longer than {kib} KiB or {STATEMENT_TOKENS} tokens")
            }
            Self::OverLimit(StatementLimit::Depth) => {
                write!(f, "it is nested more than {DEPTH} deep")
            }
            Self::OverLimit(StatementLimit::Work) => {
                f.write_str("it takes too many steps to follow")
            }
            Self::Unparsed => f.write_str("it can't be parsed"),
            Self::MissingTable(name) => write!(f, "the table `{name}` is not in the catalog"),
            Self::UnknownColumns(name) => write!(f, "the columns of `{name}` are not known"),
            Self::MissingColumn(name) => write!(f, "the column `{name}` is not found"),
            Self::AmbiguousColumn(name) => {
                write!(f, "the column `{name}` may be of several tables")
            }
            Self::ColumnCount => f.write_str("its lists of columns differ in length"),
            Self::UnparsedArgument => f.write_str("an argument of a function can't be parsed"),
            Self::Unsupported(construct) => write!(f, "{construct} is not followed"),
        }
    }
}
