//! Reading a log of statements: a server's statistics, or a file in the order in which it ran.

use std::collections::{BTreeMap, HashMap};

use tributary_insights::Statement;
use tributary_model::{EntryId, LoggedStatement};
use tributary_sql::{Analysis, Dialect, StatementSequence, analyze_unordered, split_script};

use crate::Script;
use crate::source_tables::LayoutTables;

/// One of a log's different statements.
pub(crate) struct LogEntry {
    /// Its counters. Its text is dropped once it is read.
    pub(crate) logged: LoggedStatement,
    pub(crate) statement: Statement,
    /// Where it is, in words that give no value away.
    pub(crate) place: String,
    pub(crate) trouble: Option<Trouble>,
}

pub(crate) enum Trouble {
    /// Only its tables are known.
    Unparsed,
    /// It fills a table, and this is why not all of that is known.
    Unfollowed(String),
}

impl LogEntry {
    fn new(logged: LoggedStatement, place: String) -> Self {
        let logged = LoggedStatement { text: String::new(), ..logged };
        Self { logged, statement: Statement::default(), place, trouble: None }
    }

    fn add_run(
        &mut self,
        text: &str,
        dialect: Dialect,
        analysis: &Analysis,
        tables: &mut LayoutTables<'_>,
    ) {
        self.statement.add_run(text, dialect, analysis, tables);
        if !analysis.is_parsed() {
            self.trouble = Some(Trouble::Unparsed);
        } else if analysis.writes.iter().any(|write| write.flow.is_partial) {
            let inherited =
                || "a table that it reads was made by a statement that can't be followed".into();
            self.trouble =
                Some(Trouble::Unfollowed(analysis.gaps_in_words().unwrap_or_else(inherited)));
        }
    }
}

pub(crate) fn of_server(
    all: &[LoggedStatement],
    dialect: Dialect,
    tables: &mut LayoutTables<'_>,
) -> Vec<LogEntry> {
    let counters = |one: &LoggedStatement| LogEntry::new(one.clone(), opening(&one.text));
    let mut entries: Vec<LogEntry> = all.iter().map(counters).collect();
    // PostgreSQL lists a statement once for each session whose temporary table it has used.
    let mut by_scope = BTreeMap::<&Option<EntryId>, BTreeMap<&str, Vec<usize>>>::new();
    for (at, one) in all.iter().enumerate() {
        by_scope.entry(&one.scope).or_default().entry(&one.text).or_default().push(at);
    }
    for (scope, by_text) in by_scope {
        tables.enter(scope.as_ref(), dialect);
        let analyses = analyze_unordered(&Vec::from_iter(by_text.keys().copied()), dialect, tables);
        for ((text, positions), analysis) in by_text.into_iter().zip(analyses) {
            positions
                .into_iter()
                .for_each(|at| entries[at].add_run(text, dialect, &analysis, tables));
        }
    }
    entries
}

pub(crate) fn of_file(
    Script { name, text }: &Script,
    dialect: Dialect,
    tables: &mut LayoutTables<'_>,
) -> Vec<LogEntry> {
    let mut entries = Vec::<LogEntry>::new();
    // Each statement's position, and whether it must be read again each time that it comes.
    let mut known = HashMap::<String, (usize, bool)>::new();
    let mut sequence = StatementSequence::new(dialect);
    let mut scope = None;
    tables.enter(None, dialect);
    for (line, text) in split_script(text, dialect) {
        let words: Vec<&str> = text.trim_end_matches(';').split_whitespace().collect();
        if let [verb, database] = words[..]
            && verb.eq_ignore_ascii_case("use")
        {
            scope =
                Some(EntryId::opaque(format!("databases/{}", database.trim_matches(['`', '"']))));
            tables.enter(scope.as_ref(), dialect);
            continue;
        }
        if let Some(schemas) = search_path(&words) {
            tables.search_path = schemas;
            continue;
        }
        let id = format!("{scope:?}{} {}", tables.search_path.join(","), words.join(" "));
        let (at, is_to_read) = known.entry(id).or_insert_with_key(|id| {
            let logged = LoggedStatement {
                id: id.clone(),
                text: String::new(),
                scope: scope.clone(),
                calls: 0,
                milliseconds: 0.0,
                last_run: None,
            };
            entries.push(LogEntry::new(logged, format!("{name}:{line}")));
            (entries.len() - 1, true)
        });
        entries[*at].logged.calls += 1;
        if *is_to_read {
            let analysis = sequence.read(text, tables);
            entries[*at].add_run(text, dialect, &analysis, tables);
            *is_to_read = analysis.has_effects;
        }
    }
    entries
}

/// The schemas that `SET search_path` names. There are none for its default, or after `RESET`.
fn search_path(words: &[&str]) -> Option<Vec<String>> {
    let verb = words.first()?.to_lowercase();
    let is_set = verb == "set";
    if !is_set && verb != "reset" {
        return None;
    }
    let text = words[1..].join(" ");
    let text = text.replace('=', " = ");
    let mut rest = text
        .split_whitespace()
        .skip_while(|word| ["local", "session"].contains(&&*word.to_lowercase()));
    rest.next().filter(|name| name.eq_ignore_ascii_case("search_path"))?;
    let list = rest.skip(1).collect::<Vec<_>>().join(" ");
    let schema = |item: &str| match item.trim() {
        "" => None,
        quoted if quoted.starts_with(['"', '\'']) => Some(quoted.trim_matches(['"', '\'']).into()),
        plain => Some(plain.to_lowercase()).filter(|name| name != "default"),
    };
    Some(list.split(',').filter_map(schema).filter(|_| is_set).collect())
}

/// The first words of a server's statement, up to any literal.
fn opening(text: &str) -> String {
    let start = text.split(['\'', '$']).next().unwrap_or_default().split_whitespace();
    let is_number =
        |word: &&str| word.trim_start_matches(['(', '-']).starts_with(|c: char| c.is_ascii_digit());
    let words: Vec<&str> = start.take_while(|word| !is_number(word)).take(6).collect();
    format!("the server's {:.60} …", words.join(" "))
}
