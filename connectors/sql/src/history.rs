//! The statements that a server has run: `pg_stat_statements`, and MySQL's digests.

use tributary_sdk::insights::{Statement, Statements};
use tributary_sdk::sql::{Parameter, Row, Server, Session};
use tributary_sdk::{Error, ErrorKind, Id, Result, filter};

use crate::sample::ALIAS;

/// The statements that can use a table.
const VERBS: [&str; 10] = [
    "select", "with", "insert", "update", "delete", "merge", "replace", "table", "create",
    "declare",
];

const EXTENSION: &str = "
    select quote_ident(nspname), string_to_array(extversion, '.')::int[] >= '{1,8}',
           pg_has_role('pg_read_all_stats', 'usage')
    from pg_extension join pg_namespace n on n.oid = extnamespace where extname = 'pg_stat_statements'";
const OTHER_DATABASES: &str = "
    select datname from pg_database
    where datallowconn and not datistemplate and datname <> current_database() order by 1";
/// The host runs each of our queries as a cursor that it names so.
const OUR_CURSORS: &str = r"^\s*DECLARE c\d+ NO SCROLL CURSOR FOR";
const DIGESTS: &str = "
    select digest, digest_text, schema_name, count_star, sum_timer_wait / 1e9,
           cast(unix_timestamp(last_seen) * 1e6 as signed)
    from performance_schema.events_statements_summary_by_digest where digest is not null";
/// A digest has its own marks for values, and spells a keyword as the last of its synonyms.
const DIGEST_SPELLINGS: [(&str, &str); 7] = [
    ("(...)", "(?)"),
    ("?, ...", "?"),
    ("@?", "?"),
    ("(_charset) ", ""),
    (" SQL_TSI_", " "),
    (" DISTINCTROW ", " DISTINCT "),
    (" SYSTEM_USER", " USER"),
];

pub(crate) fn postgres(server: &Server, out: &mut Statements) -> Result<()> {
    let (session, (schema, is_recent, sees_all)) = with_extension(server)?;
    if !sees_all {
        let why = "the role may not see the statements of others; grant it pg_read_all_stats";
        return Err(Error::new(ErrorKind::Denied, why));
    }
    let time = if is_recent { "total_exec_time" } else { "total_time" };
    let confined = if server.database.is_some() { "and datname = current_database()" } else { "" };
    let sql = format!(
        "select queryid, min(query), datname, sum(calls), sum({time}), null
         from {schema}.pg_stat_statements join pg_database d on d.oid = dbid
         where query !~ $1 {confined} group by queryid, datname"
    );
    read(&session, &sql, &[Parameter::Text(OUR_CURSORS)], |row| row.text(1).into(), out)
}

/// The view shows the statements of every database, from any one that has the extension.
fn with_extension(server: &Server) -> Result<(Session, (String, bool, bool))> {
    let look = |session: Session| {
        let found = session
            .all(EXTENSION, &[], |row| (row.text(0).to_owned(), row.flag(1), row.flag(2)))?
            .pop();
        Ok::<_, Error>(found.map(|found| (session, found)))
    };
    let first = Session::open(None)?;
    let mut others = first.all(OTHER_DATABASES, &[], |row| row.text(0).to_owned())?;
    others
        .retain(|name| server.database.is_none() && filter::wanted(&Id::top("databases", name), 2));
    let elsewhere =
        || others.iter().find_map(|name| Session::open(Some(name)).and_then(look).ok()?);
    let why =
        "the database has no pg_stat_statements; run CREATE EXTENSION pg_stat_statements in it";
    look(first)?.or_else(elsewhere).ok_or_else(|| Error::new(ErrorKind::NotFound, why))
}

pub(crate) fn mysql(out: &mut Statements) -> Result<()> {
    let session = Session::open(None)?;
    if session.all("select @@performance_schema", &[], |row| row.flag(0))? != [true] {
        let why = "the server keeps no statement digests; start it with performance_schema = ON";
        return Err(Error::new(ErrorKind::Unsupported, why));
    }
    let text = |row: Row<'_>| {
        DIGEST_SPELLINGS
            .iter()
            .fold(row.text(1).to_owned(), |text, (mark, sql)| text.replace(mark, sql))
    };
    read(&session, DIGESTS, &[], text, out)
}

/// `sql` gives an id, a text, a database, calls, milliseconds and the time of the last run.
fn read(
    session: &Session,
    sql: &str,
    parameters: &[Parameter<'_>],
    text: impl Fn(Row<'_>) -> String,
    out: &mut Statements,
) -> Result<()> {
    let mut cursor = session.query(sql, parameters)?;
    while let Some(row) = cursor.row()? {
        let text = text(row);
        if is_evidence(&text) {
            out.add(Statement {
                id: format!("{}/{}", row.text(2), row.text(0)),
                text,
                scope: row.get(2).map(|database| Id::top("databases", database)),
                calls: row.integer(3).map_or(0, i64::unsigned_abs),
                milliseconds: row.text(4).parse().unwrap_or(0.0),
                last_run: row.integer(5),
            });
        }
        cursor.advance();
    }
    Ok(())
}

/// Not our own, not about the server itself, and not a definition or a command.
fn is_evidence(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut rest = text.as_str();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
        let Some(end) =
            [("--", "\n"), ("/*", "*/")].iter().find(|(start, _)| rest.starts_with(start))
        else {
            break;
        };
        rest = rest.split_once(end.1).map_or("", |(_, after)| after);
    }
    let is_aside = [ALIAS, "information_schema", "performance_schema", "@@"]
        .iter()
        .any(|word| text.contains(word));
    let words: Vec<&str> = rest.split_whitespace().collect();
    let has_query = rest.contains("select") || words.windows(2).any(|pair| pair == ["as", "table"]);
    let is_definition = rest.starts_with("create") && !has_query;
    // PostgreSQL counts the runs of `EXECUTE` under the text of its `PREPARE`.
    let is_prepared = rest.starts_with("prepare") && words.contains(&"as");
    let uses_tables = VERBS.iter().any(|verb| rest.starts_with(verb)) && !is_definition;
    (uses_tables || is_prepared || is_staging(rest)) && !is_aside
}

/// Whether it makes or renames a table that data may pass through.
fn is_staging(text: &str) -> bool {
    let words: Vec<&str> =
        text.split([' ', '\n', '\t', '(']).filter(|it| !it.is_empty()).take(8).collect();
    match words[..] {
        ["create", "temp" | "temporary", "table", ..] | ["rename", "table", ..] => true,
        ["create", ..] => words.contains(&"table") && words.contains(&"like"),
        ["alter", "table", ..] => words.windows(2).any(|pair| pair == ["rename", "to"]),
        _ => false,
    }
}
