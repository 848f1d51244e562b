//! Rewriting what the parser can't read into something that it can, and that has the same lineage.

mod documents;
mod mysql;

use std::collections::BTreeMap;

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::cursor::{Cursor, is_word};
use super::{ALL_FIELDS, UNPARSED};
use crate::Dialect;

/// Phrases, each with the words that replace it.
const PHRASES: &[(&[&str], &str)] = &[
    (&["at", "local"], ""),
    (&["between", "asymmetric"], "between"),
    (&["between", "symmetric"], "between"),
    (&["by", "all", "cube"], "by grouping_keys"),
    (&["by", "all", "rollup"], "by grouping_keys"),
    (&["by", "distinct"], "by"),
    (&["collation", "for"], "collation_for"),
    (&["exclude", "current", "row"], ""),
    (&["exclude", "group"], ""),
    (&["exclude", "no", "others"], ""),
    (&["exclude", "ties"], ""),
    (&["for", "system_time", "all"], ""),
    (&["from", "first", "ignore", "nulls"], ""),
    (&["from", "first", "over"], "over"),
    (&["from", "first", "respect", "nulls"], ""),
    (&["from", "last", "ignore", "nulls"], ""),
    (&["from", "last", "over"], "over"),
    (&["from", "last", "respect", "nulls"], ""),
    (&["in", "boolean", "mode"], ""),
    (&["in", "natural", "language", "mode"], ""),
    (&["is", "document"], "is true"),
    (&["is", "not", "document"], "is not true"),
    (&["matched", "then", "insert", "default", "values"], "matched then do nothing"),
    (&["passing", "by", "ref"], "passing"),
    (&["passing", "by", "value"], "passing"),
    (&["with", "cascaded", "check", "option"], ""),
    (&["with", "check", "option"], ""),
    (&["with", "local", "check", "option"], ""),
    (&["with", "no", "data"], ""),
    (&["with", "no", "schema", "binding"], ""),
    (&["with", "query", "expansion"], ""),
];
/// The openings of a clause that locks rows.
const LOCKS: &[&[&str]] = &[
    &["for", "key", "share"],
    &["for", "no", "key", "update"],
    &["for", "share"],
    &["for", "update"],
    &["lock", "in", "share", "mode"],
];
/// Types that take a size. A digest has a placeholder for that.
const SIZED_TYPES: &[&str] = &[
    "bigint",
    "binary",
    "bit",
    "char",
    "character",
    "datetime",
    "decimal",
    "double",
    "float",
    "int",
    "integer",
    "mediumint",
    "numeric",
    "smallint",
    "time",
    "timestamp",
    "tinyint",
    "varbinary",
    "varchar",
    "varcharacter",
    "varying",
];
/// The clauses that may follow a list of tables.
pub(super) const AFTER_TABLES: &[&str] = &[
    "except",
    "group",
    "having",
    "intersect",
    "limit",
    "order",
    "qualify",
    "returning",
    "select",
    "set",
    "union",
    "values",
    "where",
    "window",
];

/// The tokens from one position up to `end` become `with`.
struct Edit {
    end: usize,
    with: Vec<Token>,
}

/// What is being read, as far as that says what a comma means.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// The tables after `FROM`.
    From,
    /// The tables of an `UPDATE`, or within parentheses. The parser takes no comma between those.
    TableGroup,
    Other,
}

struct Respeller {
    dialect: Dialect,
    edits: BTreeMap<usize, Edit>,
    /// That of the statement, and of each open parenthesis.
    clauses: Vec<Clause>,
    /// How many more tokens the rules may look ahead, which keeps the work linear.
    allowance: usize,
}

pub(super) fn respelled(tokens: Vec<TokenWithSpan>, dialect: Dialect) -> Vec<TokenWithSpan> {
    let allowance = 16 * tokens.len();
    let mut respeller =
        Respeller { dialect, edits: BTreeMap::new(), clauses: vec![Clause::Other], allowance };
    let mut at = Cursor::new(&tokens);
    while !at.is_done() {
        if !respeller.edits.contains_key(&at.at) {
            respeller.visit(at);
        }
        respeller.track(at);
        at.at = respeller.edits.get(&at.at).map_or(at.at + 1, |edit| edit.end);
    }
    if respeller.edits.is_empty() {
        return tokens;
    }
    let mut edited = Vec::with_capacity(tokens.len());
    let mut resume = 0;
    for (position, token) in tokens.into_iter().enumerate() {
        match respeller.edits.remove(&position) {
            _ if position < resume => {}
            Some(edit) => {
                edited.extend(edit.with.into_iter().map(TokenWithSpan::wrap));
                resume = edit.end;
            }
            None => edited.push(token),
        }
    }
    edited
}

/// Words and marks that are separated by spaces.
fn spelled(text: &str) -> Vec<Token> {
    let token = |word| match word {
        "(" => Token::LParen,
        ")" => Token::RParen,
        "*" => Token::Mul,
        "," => Token::Comma,
        word => Token::make_keyword(word),
    };
    text.split_whitespace().map(token).collect()
}

impl Respeller {
    fn replace(&mut self, start: Cursor<'_>, end: Cursor<'_>, with: Vec<Token>) {
        if end.at > start.at {
            self.edits.insert(start.at, Edit { end: end.at, with });
        }
    }

    fn replace_one(&mut self, at: Cursor<'_>, with: Vec<Token>) {
        self.replace(at, at.ahead(1), with);
    }

    /// The next position in the present parentheses at which one of these words is.
    fn find<'t>(&mut self, from: Cursor<'t>, words: &[&str]) -> Option<Cursor<'t>> {
        let mut at = from;
        let is_found = self.allowance > 0 && at.skip_until(|it| it.is_at(words));
        self.allowance = self.allowance.saturating_sub(at.at - from.at);
        is_found.then_some(at)
    }

    fn visit(&mut self, at: Cursor<'_>) {
        let next = at.ahead(1);
        match at.token() {
            Token::Word(word) if word.quote_style.is_none() && *at.behind(1) != Token::Period => {
                self.word(at, &word.value);
            }
            Token::Placeholder(_) => self.placeholder(at),
            Token::Period if [1, 2].iter().all(|n| *at.ahead(*n).token() == Token::Period) => {
                let stand_in = match is_size(at) {
                    true => Token::Number("0".into(), false),
                    false => Token::make_word(UNPARSED, Some('"')),
                };
                self.replace(at, at.ahead(3), vec![stand_in]);
            }
            Token::Mul if *at.behind(1) == Token::Period && *at.behind(2) == Token::RParen => {
                self.replace_one(at, vec![Token::make_word(ALL_FIELDS, Some('"'))]);
            }
            // A whole row that is cast is the same as the table's name.
            Token::Period
                if *next.token() == Token::Mul && *at.ahead(2).token() == Token::DoubleColon =>
            {
                self.replace(at, at.ahead(2), Vec::new());
            }
            // The empty grouping set.
            Token::LParen if *next.token() == Token::RParen && starts_item(at.behind(1)) => {
                self.replace(at, at.ahead(2), spelled("null"));
            }
            Token::LBracket => self.assigned_subscript(at),
            // ODBC's escapes, such as `{ OJ a LEFT JOIN b ON … }`.
            Token::LBrace if self.dialect == Dialect::Mysql => {
                self.replace(at, at.ahead(2), spelled("("))
            }
            Token::RBrace if self.dialect == Dialect::Mysql => self.replace_one(at, spelled(")")),
            // `DELETE a.* FROM …` names the table that loses rows.
            Token::Period
                if *next.token() == Token::Mul
                    && at.first().is_at(&["delete"])
                    && self.clauses == [Clause::Other] =>
            {
                self.replace(at, at.ahead(2), Vec::new());
            }
            // Strings side by side are one string.
            Token::SingleQuotedString(_)
                if self.dialect == Dialect::Postgres
                    && matches!(next.token(), Token::SingleQuotedString(_)) =>
            {
                self.replace_one(at, Vec::new());
            }
            Token::Comma if self.clauses.last() == Some(&Clause::TableGroup) => {
                self.replace_one(at, spelled("cross join"));
            }
            _ => {}
        }
    }

    /// A log has placeholders where the grammar allows only constants, as in `interval $1`.
    fn placeholder(&mut self, at: Cursor<'_>) {
        let constant = match is_size(at) {
            true => Token::Number("0".into(), false),
            false => Token::SingleQuotedString("0".into()),
        };
        self.replace_one(at, vec![constant]);
    }

    fn word(&mut self, at: Cursor<'_>, word: &str) {
        let is = |known: &str| word.eq_ignore_ascii_case(known);
        for (phrase, with) in PHRASES.iter().filter(|(phrase, _)| is(phrase[0])) {
            let mut end = at;
            if end.take_all(phrase) {
                return self.replace(at, end, spelled(with));
            }
        }
        let next = at.ahead(1);
        let before = at.behind(1);
        let is_call = *next.token() == Token::LParen;
        if (is("for") || is("lock")) && LOCKS.iter().any(|words| { at }.take_all(words)) {
            let mut end = next;
            end.skip_until(|it| it.is_at(&["limit", "offset", "on", "returning", "union"]));
            return self.replace(at, end, Vec::new());
        }
        if is("with") && next.is_at(&["data"]) && at.ahead(2).is_done() {
            self.replace(at, at.ahead(2), Vec::new());
        } else if is("variadic") && matches!(before, Token::LParen | Token::Comma) {
            self.replace_one(at, Vec::new());
        } else if is_call && (is("json_table") || is("xmltable")) {
            self.document_table(at);
        } else if is("rows") && next.is_at(&["from"]) && starts_table(before) {
            self.replace(at, at.ahead(2), spelled("rows_from"));
        } else if is("table") && !is_call && starts_query(before) {
            self.replace_one(at, spelled("select * from"));
        } else if is("clone") && (2..16).any(|n| is_word(at.behind(n), &["create"])) {
            self.clone_of_table(at);
        } else if is("on") && next.is_at(&["conflict"]) {
            // The target of a conflict may be any expression that an index has.
            let action = self.find(next, &["do"]);
            action.into_iter().for_each(|action| self.replace(at.ahead(2), action, Vec::new()));
        } else if is("where") && next.is_at(&["current"]) && at.ahead(2).is_at(&["of"]) {
            self.replace(at, at.ahead(4), Vec::new());
        } else if is("search") || is("cycle") {
            self.recursion_clause(at);
        } else if is("fetch") && next.is_at(&["first", "next"]) {
            let rows = self.find(next, &["row", "rows"]);
            rows.into_iter().for_each(|rows| self.replace(at.ahead(2), rows, Vec::new()));
        } else if (is("rows") || is("range") || is("groups")) && starts_frame_bound(next) {
            self.window_frame(at);
        } else if is_call && (is("any") || is("all") || is("some")) {
            self.quantifier(at);
        } else if is_call && (is("cube") || is("rollup")) && starts_item(before) {
            self.replace_one(at, spelled("grouping_keys"));
        } else if is("grouping") && next.is_at(&["sets"]) {
            // Hive has no comma before it.
            let comma = if starts_item(before) { "" } else { "," };
            self.replace(at, at.ahead(2), spelled(&format!("{comma} grouping_keys")));
        } else if is("tablesample") {
            self.sample(at);
        } else if is("for") || is("version") || is("timestamp") || is("system_time") {
            self.time_travel(at);
        } else if is("similar") && matches!(next.token(), Token::SingleQuotedString(_)) {
            self.replace_one(at, spelled(","));
        } else if is("as") && is_call && self.dialect == Dialect::Postgres {
            self.unnamed_record(at);
        } else if is("asof") && self.dialect == Dialect::Duckdb && next.is_at(&["join", "left"]) {
            self.replace_one(at, Vec::new());
        } else if is("collate") {
            self.collation(at);
        } else if self.dialect == Dialect::Mysql {
            self.mysql_word(at);
        }
    }

    /// Drops a window's frame, whose bounds are constants of any type.
    fn window_frame(&mut self, at: Cursor<'_>) {
        if let Some(mut end) = self.find(at, &["preceding", "following"]) {
            end.skip_until(|_| false);
            self.replace(at, end, Vec::new());
        }
    }

    /// The parser takes `ANY` only after some operators, so it becomes a function. `= ANY` stays,
    /// as it is a join.
    fn quantifier(&mut self, at: Cursor<'_>) {
        let follows_operator = match at.behind(1) {
            Token::Eq => at.ahead(2).is_at(&["values"]),
            other => !matches!(other, Token::Word(_) | Token::LParen),
        };
        if follows_operator {
            self.replace_one(at, spelled("quantified"));
        }
    }

    /// Drops `TABLESAMPLE method (size) REPEATABLE (seed)`.
    fn sample(&mut self, at: Cursor<'_>) {
        let mut end = at.ahead(1);
        end.take_ident();
        if *end.token() == Token::LParen {
            end.skip();
            if end.take_any(&["repeatable", "seed"]) {
                end.skip();
            }
            self.replace(at, end, Vec::new());
        }
    }

    /// Drops `FOR VERSION AS OF 1` and the like, after a table.
    fn time_travel(&mut self, at: Cursor<'_>) {
        let mut end = at;
        end.take_any(&["for"]);
        if end.take_any(&["system_time", "timestamp", "version"]) && end.take_all(&["as", "of"]) {
            end.take_any(&["date", "timestamp"]);
            let is_function = end.take_ident().is_some();
            if !is_function || *end.token() == Token::LParen {
                end.skip();
            }
            self.replace(at, end, Vec::new());
        }
    }

    /// Gives a name to the columns in `f() AS (a int, b text)`.
    fn unnamed_record(&mut self, at: Cursor<'_>) {
        let is_statement = at.ahead(1).is_at_query()
            || at.ahead(2).is_at(&["delete", "insert", "merge", "update"]);
        if *at.behind(1) == Token::RParen && !is_statement {
            self.replace_one(at, spelled("as record"));
        }
    }

    /// Drops the subscripts in `SET a[1] = b`.
    fn assigned_subscript(&mut self, at: Cursor<'_>) {
        let starts_assignment = is_word(at.behind(2), &["set"])
            || *at.behind(2) == Token::Comma && at.first().is_at(&["insert", "merge", "update"]);
        let mut end = at;
        while starts_assignment && self.allowance > 0 && end.take(&Token::LBracket) {
            end.skip_until(|it| matches!(it.token(), Token::RBracket | Token::LBracket));
            end.take(&Token::RBracket);
        }
        self.allowance = self.allowance.saturating_sub(end.at - at.at);
        if *end.token() == Token::Eq {
            self.replace(at, end, Vec::new());
        }
    }

    /// The parser takes a collation only directly after an operand, and not after a cast.
    fn collation(&mut self, at: Cursor<'_>) {
        let mut end = at.ahead(1);
        if *end.token() != Token::LParen && end.take_name(self.dialect).is_some() {
            self.replace(at, end, Vec::new());
        }
    }

    fn clone_of_table(&mut self, at: Cursor<'_>) {
        let mut end = at.ahead(1);
        if end.take_name(self.dialect).is_some() && end.is_done() {
            self.replace_one(at, spelled("as select * from"));
        }
    }

    /// Drops `SEARCH DEPTH FIRST BY a SET b` or `CYCLE a SET b USING c`, after a CTE.
    fn recursion_clause(&mut self, at: Cursor<'_>) {
        let is_search = at.is_at(&["search"]) && at.ahead(1).is_at(&["depth", "breadth"]);
        let follows_cte = *at.behind(1) == Token::RParen || is_word(at.behind(2), &["set"]);
        let mut list = at.ahead(1);
        while list.take_ident().is_some() && list.take(&Token::Comma) {}
        let is_cycle = at.is_at(&["cycle"]) && list.is_at(&["set"]);
        if follows_cte && at.is_at(&["cycle"]) && list.take_any(&["restrict"]) {
            self.replace(at, list, Vec::new());
        } else if follows_cte && (is_search || is_cycle) {
            let last = self.find(at, if is_search { &["set"] } else { &["using"] });
            last.into_iter().for_each(|last| self.replace(at, last.ahead(2), Vec::new()));
        }
    }
}

/// Whether this is the size of a type, as in `decimal(?, ?)`.
fn is_size(at: Cursor<'_>) -> bool {
    let opens =
        |back| *at.behind(back) == Token::LParen && is_word(at.behind(back + 1), SIZED_TYPES);
    opens(1) || *at.behind(1) == Token::Comma && opens(3)
}

fn starts_frame_bound(at: Cursor<'_>) -> bool {
    at.is_at(&["between", "interval", "unbounded"])
        || matches!(
            at.token(),
            Token::Number(..) | Token::SingleQuotedString(_) | Token::Placeholder(_)
        )
}

fn starts_item(before: &Token) -> bool {
    matches!(before, Token::Comma | Token::LParen) || is_word(before, &["by", "distinct"])
}

fn starts_table(before: &Token) -> bool {
    matches!(before, Token::Comma | Token::LParen) || is_word(before, &["from", "join", "lateral"])
}

fn starts_query(before: &Token) -> bool {
    matches!(before, Token::EOF | Token::LParen | Token::RParen)
        || is_word(before, &["all", "as", "except", "intersect", "union"])
}
