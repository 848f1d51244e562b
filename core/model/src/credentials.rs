//! Masking the credentials that a source's SQL, defaults, comments and settings may hold.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::{EntrySource, Finding, ReportedEntry, TypeName};

const MASK: &str = "***";

/// How the name of a setting or a column that holds a credential ends.
const NAME: &str = concat!(
    "(?:pass(?:word|wd|phrase)|(?:db|user|admin|smtp|ftp)[_.-]pass|pwd",
    "|secret(?:[_.-]?access)?(?:[_.-]?key)?",
    "|(?:api|account|private|sharedaccess|encryption|signing|master)[_.-]?key",
    r"|(?:access|auth|api|session|refresh|bearer)[_.-]?token)\d?",
);

/// A string of SQL, with the cast that PostgreSQL prints after it.
const STRING: &str = r"'(?:[^']|'')*'(?:::[\w ]+)?";

/// What may stand between a name and its value in SQL: calls such as `md5(`, and a string's prefix.
const OPENING: &str = r"(?:\s|\w*\()*(?:_\w+|\bE)?";

/// An argument of a call, which may have calls in it.
const ARGUMENT: &str = r"(?:[^(),]|\((?:[^()]|\([^()]*\))*\))*";

/// Values that give nothing away, as in `has_password = 'no'`, and placeholders.
const FLAGS: &str = "true false yes no on off null none public private pending required optional \
                     enabled disabled %s %l";

/// How much of the text around a value is looked at, in bytes.
const CONTEXT: usize = 400;

fn pattern(source: &str) -> Regex {
    let parts = [("NAME", NAME), ("STRING", STRING), ("OPENING", OPENING), ("ARGUMENT", ARGUMENT)];
    let source =
        parts.iter().fold(format!("(?is){source}"), |all, (name, part)| all.replace(name, part));
    Regex::new(&source).expect("the pattern is sound")
}

/// Every pattern below needs one of these. Nearly all text has none, and is not looked at again.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "(?-u)pass|pw|secret|token|(?:api|account|private|access|signing|master)[_.-]?key|://|thin:",
        "|sig(?:nature)?=|bearer |basic |crypt|hmac|identified|a[ks]ia[a-z0-9]{16}",
        "|mysql|mariadb|curl |sqlplus |@tcp|@unix",
        "|k_live_|k_test_|sk-proj-|sk-ant-|gh[pousr]_|github_pat_|glpat-|whsec_|xox[abprs]-|aiza|eyj",
    ))
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("NAME(?:_?(?:hash|digest))?$"));

/// The name of a column that may hold a credential, or something else.
static DOUBTFUL_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("(?:token|(?:^|_)(?:pass|pw))$"));

/// `password=…` in a connection string, quoted in any of the usual ways, and a key in a URL's query.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:NAME\s*=\s*|[?&](?:token|sig|[\w-]*signature)=)",
        r#"(''(?:[^']|'''')+''|\\'.*?\\'|'(?:[^'\\]|\\.)*'|"[^"]*"|\{[^}]*\}|[^\s'"]+)"#,
    ))
});

/// Where the next setting begins, in a list with `;` or `&` between.
static NEXT_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"[;&](?:[\w -]+=|\s*$)"));

/// A password in a URL, in JSON or in a command line, the token of an `Authorization` header, and
/// the keys that well-known services give a prefix.
static EMBEDDED: LazyLock<[Regex; 12]> = LazyLock::new(|| {
    [
        // Digits before a slash are a port.
        r#"://[^\s/:@'"]*:(\d*[^\s/'"\d][^\s'"]*|\d+)@"#,
        r#"oracle:thin:[^\s/@]+/([^\s@]+)@"#,
        r"\w:([^\s@:]+)@(?:tcp|unix)\(",
        r"://hooks\.slack\.com/services/([\w/]+)",
        r#"\b(?:mysql|mariadb)[\w-]*(?: +\S+){0,12}? +(?-i:-p)['"]?([^\s'"]+)"#,
        r#"\bcurl(?: +\S+){0,12}? +(?:-u|--user) *['"]?[^\s:]+:([^\s'"]+)"#,
        r#"\bsqlplus(?: +-\w+)* +\w+/([^\s@'"]+)"#,
        r#"NAME(?:"|'+)\s*:\s*(?:"|'+)([^"']+)["']"#,
        r#"\B--NAME ([^\s'"-][^\s'"]*)"#,
        r"authorization\W{1,9}(?:basic|bearer) ([\w.~+/=-]+)",
        r"(?:\bbearer |[?&]key=)([\w.~+/=-]{16,})",
        concat!(
            r"(?-i)\b((?:[sr]k_(?:live|test)_|sk-(?:proj|ant)-|gh[pousr]_|github_pat_|glpat-|whsec_",
            r"|xox[abprs]-|AIza|eyJ)[\w.-]{10,})",
        ),
    ]
    .map(pattern)
});

/// Prose too has `password: …`, and a `token` may be a currency. So here the value must also look
/// like a credential.
static DOUBTFUL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?:NAME\s*:|(?:token|\bpass|\bpw)["`]?\)?(?:::\w+)?\s*(?:=|:(?:\s*")?))"#,
        r#"\s*'?([^\s'",;]{8,})"#,
    ))
});

/// The names of hashes and encodings, which comments on passwords often give.
static ALGORITHM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\W*(?:sha|md5|argon|pbkdf|base|aes|utf|hmac|bcrypt|scrypt|varchar)")
});

/// The quoted text and the comments of SQL: first as the standard quotes, then with backslashes.
static QUOTED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"'(?:[^']|'')*'", r"'(?:[^'\\]|''|\\.)*'"]
        .map(|text| pattern(&format!(r#"{text}|"[^"]*"|\$\w*\$.*?\$\w*\$|--[^\n]*|/\*.*?\*/"#)))
});

/// The strings of a default. Those that only say how a value is made, such as the `'hex'` of
/// `encode(…, 'hex')` or a sequence's name, are matched without the group.
static DEFAULT_STRINGS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"'(?:hex|base64|bf|md5|sha\d+)'|'[^']*'::regclass|'((?:[^']|'')*)'"));

/// A default that is one value without quotes: a number, bytes in hex, or text.
static BARE_DEFAULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^'(:]+$"));

static HEX_LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b0x[0-9a-f]{8,}\b"));

/// SQL whose next string is a credential as a whole.
static BEFORE_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        // `password = '…'`, `password = md5('…')` and `api_key IN ('…', '…')`.
        r#"(?:NAME["`]?\)?(?:::\w+)?\s*(?:(?:=[=>]?|:=|<=?>|!=|!?~~\*?"#,
        r"|(?:not\s+)?i?like|is\s+(?:not\s+)?distinct\s+from)OPENING",
        r"|(?:(?:not\s+)?in|=\s*any|<>\s*all)[\s(]*(?:array\[)?(?:OPENINGSTRING\)?(?:::\w+)?,)*OPENING)",
        // `PASSWORD '…'` and `IDENTIFIED BY '…'`.
        r"|(?:\bNAME|identified\s+by)\s+",
        // `'password=' || '…'` and `concat('password=', '…')`.
        r"|NAME\s*=\s*'(?:::\w+)?\)?\s*(?:\|\||,)OPENING",
        // `json_build_object('password', '…')`.
        r"|object\((?:[^()]*,\s*)?'\w*NAME'(?:::\w+)?\s*,OPENING",
        // Each argument of `format('host=%s password=%s', …)`.
        r"|NAME\s*=\s*'*%[sL](?:[^']|'')*'(?:::\w+)?\s*,(?:\s*(?:STRING|[\w.]+)\s*,)*OPENING",
        // The key of a cipher, which is its second argument.
        r"|(?:(?:en|de)crypt(?:_bytea|_iv)?|hmac)\(ARGUMENT,OPENING",
        // The passphrase of a private key.
        r"|pgp_pub_decrypt(?:_bytea)?\(ARGUMENT,ARGUMENT,OPENING",
        // The secret that follows the id of an AWS access key.
        r"|'A[KS]IA[A-Z0-9]{16}'(?:::\w+)?\s*,OPENING",
        r")$",
    ))
});

/// SQL that makes the string before it a credential: `'…' = api_key` and `'…' AS password`.
static AFTER_SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:::\w+(?: varying)?)?\)?\s*(?:=|\bas\b)\s*\(?[\w.`"]*NAME\b"#));

impl EntrySource {
    /// Masks the credentials in its text.
    pub fn mask_credentials(&mut self) {
        for text in [&mut self.description, &mut self.resource] {
            mask_text(text);
        }
        self.labels.iter_mut().for_each(|(key, value)| mask_field(key, value, true));
    }
}

impl ReportedEntry {
    pub(crate) fn mask_credentials(&mut self) {
        self.source.mask_credentials();
        for aspect in &mut self.aspects {
            if let Finding::Present(json) = &mut aspect.data {
                mask_credentials(&aspect.aspect_type.as_str().into(), json);
            }
        }
        if let Finding::Present(links) = &mut self.links {
            for (aspect_type, json) in links.iter_mut().flat_map(|link| &mut link.aspects) {
                mask_credentials(&aspect_type.as_str().into(), json);
            }
        }
    }
}

/// Masks the credentials in an aspect's JSON.
pub fn mask_credentials(aspect_type: &TypeName, json: &mut String) {
    if HINT.is_match(json)
        && let Ok(mut data) = serde_json::from_str::<Value>(json)
    {
        // In a type of someone's own, a field named `secret` may well be a flag or a level.
        mask_value("", &mut data, aspect_type.is_system());
        *json = data.to_string();
    }
}

/// With `by_name`, a field that is named like a credential is masked whole.
pub(crate) fn mask_value(key: &str, value: &mut Value, by_name: bool) {
    match value {
        // These name columns. MySQL names a view's column by its SQL, if it has no alias.
        Value::String(name) if matches!(key, "name" | "fields") => mask_sql(name),
        Value::String(text) => mask_field(key, text, by_name),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(key, item, by_name)),
        Value::Object(fields) => {
            let name = fields.get("name").and_then(Value::as_str).unwrap_or_default();
            let is_secret = is_secret_name(name);
            if (is_secret || DOUBTFUL_NAME.is_match(name))
                && let Some(Value::String(default)) = fields.get_mut("defaultValue")
            {
                let mut values = values_of_default(default);
                values.retain(|value| is_secret || looks_secret(&default[value.clone()]));
                mask_ranges(default, values);
            }
            fields.iter_mut().for_each(|(key, field)| mask_value(key, field, by_name));
        }
        _ => {}
    }
}

/// Where the constants are in a column's default.
fn values_of_default(default: &str) -> Vec<Range<usize>> {
    let strings = DEFAULT_STRINGS.captures_iter(default).filter_map(|found| found.get(1));
    strings.chain(BARE_DEFAULT.find(default)).map(|value| value.range()).collect()
}

fn is_secret_name(name: &str) -> bool {
    HINT.is_match(name) && SECRET_NAME.is_match(name)
}

fn mask_field(key: &str, text: &mut String, by_name: bool) {
    match key {
        "sql" | "expression" | "generated" | "generationExpression" => mask_sql(text),
        // Not every source quotes a default that is text.
        "defaultValue" => {
            mask_sql(text);
            mask_text(text);
        }
        _ if by_name && is_secret_name(key) => mask_ranges(text, std::iter::once(0..text.len())),
        _ => mask_text(text),
    }
}

/// For a message that may quote SQL, such as a database's error.
pub(crate) fn mask_message(text: &mut String) {
    mask_sql(text);
    // An apostrophe in the prose turns the strings after it inside out, so they are read both ways.
    if let Some(at) = text.find('\'') {
        let mut rest = text.split_off(at + 1);
        mask_sql(&mut rest);
        text.push_str(&rest);
    }
    mask_text(text);
}

pub(crate) fn mask_text(text: &mut String) {
    if HINT.is_match(text) {
        mask_ranges(text, secrets_in(text));
    }
}

/// Only strings and comments are searched, so that `a.password = b.password` stays as it is.
pub(crate) fn mask_sql(sql: &mut String) {
    if !HINT.is_match(sql) {
        return;
    }
    quote_hex_secrets(sql);
    // The two ways of quoting differ only where a backslash stands before a quote.
    let ways = if sql.contains("\\'") { &QUOTED[..] } else { &QUOTED[..1] };
    let mut secrets = Vec::new();
    for quoted in ways.iter().flat_map(|way| way.find_iter(sql)) {
        let is_string = quoted.as_str().starts_with('\'');
        let quotes = usize::from(is_string);
        let inner = quoted.start() + quotes..quoted.end() - quotes;
        let before = context_before(sql, quoted.start());
        let after = &sql[quoted.end()..sql.floor_char_boundary(quoted.end() + CONTEXT)];
        let with_value = &sql[quoted.start() - before.len()..quoted.end()];
        let is_token = || doubtful_in(with_value).any(|value| value.start > before.len());
        // SQLite and MySQL take a string in double quotes too, where others would see a name.
        let in_double_quotes =
            quoted.as_str().strip_prefix('"').filter(|_| !after.starts_with('.'));
        if is_string
            && (BEFORE_SECRET.is_match(before) || AFTER_SECRET.is_match(after) || is_token())
        {
            secrets.push(inner);
        } else if in_double_quotes.is_some_and(|text| looks_secret(text) && !is_secret_name(text))
            && BEFORE_SECRET.is_match(before)
        {
            secrets.push(inner.start + 1..inner.end - 1);
        } else {
            let found = secrets_in(&sql[inner.clone()]).into_iter();
            secrets
                .extend(found.map(|secret| inner.start + secret.start..inner.start + secret.end));
        }
    }
    mask_ranges(sql, secrets);
}

fn context_before(sql: &str, at: usize) -> &str {
    &sql[sql.floor_char_boundary(at.saturating_sub(CONTEXT))..at]
}

/// Puts a masked string for each credential that is written in hex, so that the SQL still parses.
fn quote_hex_secrets(sql: &mut String) {
    let masked = HEX_LITERAL.replace_all(sql, |found: &Captures<'_>| {
        let literal = found.get_match();
        if BEFORE_SECRET.is_match(context_before(sql, literal.start())) {
            format!("'{MASK}'")
        } else {
            literal.as_str().to_owned()
        }
    });
    *sql = masked.into_owned();
}

fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let embedded = EMBEDDED.iter().flat_map(|pattern| pattern.captures_iter(text));
    let mut secrets: Vec<_> = embedded.filter_map(|found| Some(found.get(1)?.range())).collect();
    secrets.extend(doubtful_in(text));
    let mut from = 0;
    while let Some(value) = SETTING.captures_at(text, from).and_then(|found| found.get(1)) {
        let is_quoted = value.as_str().starts_with(['\'', '"', '\\', '{']);
        let rest = &text[value.start()..text.floor_char_boundary(value.end() + CONTEXT)];
        let next = NEXT_SETTING.find(rest).filter(|_| !is_quoted);
        from = next.map_or(value.end(), |next| value.end().min(value.start() + next.start()));
        secrets.push(value.start()..from);
    }
    secrets
}

fn doubtful_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let values = DOUBTFUL.captures_iter(text).filter_map(|found| found.get(1));
    values.filter(|value| looks_secret(value.as_str())).map(|value| value.range())
}

/// Whether it is one long run of letters and digits, as no word is.
fn looks_secret(value: &str) -> bool {
    value.len() >= 8
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(' ')
        && !ALGORITHM.is_match(value)
}

fn mask_ranges(text: &mut String, secrets: impl IntoIterator<Item = Range<usize>>) {
    let mut secrets = Vec::from_iter(secrets);
    secrets.retain(|secret| !is_flag(&text[secret.clone()]));
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::new();
    let mut done = 0;
    for secret in secrets {
        if secret.start >= done {
            masked.extend([&text[done..secret.start], MASK]);
        }
        done = done.max(secret.end);
    }
    *text = masked + &text[done..];
}

fn is_flag(value: &str) -> bool {
    let value = value.trim_matches(['\'', '"']);
    value.len() < 2 || FLAGS.split_whitespace().any(|flag| value.eq_ignore_ascii_case(flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text has `Sup3r` where a credential is, and must come out with `***` there alone.
    fn check(mask: fn(&mut String), texts: &[&str]) {
        for text in texts {
            let mut masked = text.replace("Sup3r", "Sup3rS3cr3t");
            mask(&mut masked);
            assert_eq!(masked, text.replace("Sup3r", MASK));
            mask(&mut masked);
            assert_eq!(masked, text.replace("Sup3r", MASK), "masking twice");
        }
    }

    #[test]
    fn a_credential_in_text_is_masked_and_prose_is_not() {
        check(
            mask_text,
            &[
                "From host=h password=Sup3r dbname=d, password: Sup3r",
                "Server=h;Pwd=Sup3r;User Id=u;AccountKey=Sup3r;",
                "postgres://user:Sup3r@host:5432/db, and jdbc:oracle:thin:scott/Sup3r@host",
                "https://host/file?v=1&sig=Sup3r&page=2",
                r#"{"client_secret": "Sup3r", "secret": true}"#,
                "password: a bcrypt hash. The bearer of a token; is_secret = 1 if hidden",
                "https://host:8080/a@b, größe, https://wiki/x?key=PROJ-12, password: argon2id",
                "{'password': 'Sup3r'}, tool --password Sup3r -H Authorization: Bearer Sup3r",
                "mysqldump -uroot -P3306 -pSup3r db; mysql -u root -p db",
                "curl -s -u bob:Sup3r https://h/x, then sqlplus -s scott/Sup3r@orcl",
                "u:Sup3r@tcp(h:3306)/d and https://hooks.slack.com/services/Sup3r",
                r#"user=u pass=Sup3r {"token": "Sup3r"}, and a pass=complete"#,
            ],
        );
    }

    #[test]
    fn the_default_of_a_column_of_credentials_is_masked_in_any_form() {
        for (name, default) in [
            ("api_key", "_utf8mb3'Sup3r'"),
            ("secret", "Sup3r"),
            ("admin_password", "sha2('Sup3r',256)"),
            ("password_hash", "crypt('Sup3r'::text, gen_salt('bf'::text))"),
            ("pw", "'Sup3r'"),
            ("pass", "'failed'"),
            ("api_key", "encode(gen_random_bytes(32), 'hex'::text)"),
            ("password", "NULL::character varying"),
            ("is_secret", "'public'"),
            ("name", "'ordinary1'"),
        ] {
            let mut column = serde_json::json!({
                "name": name, "defaultValue": default.replace("Sup3r", "Sup3rS3cr3t"),
            });
            mask_value("", &mut column, true);
            assert_eq!(column["defaultValue"], default.replace("Sup3r", MASK));
        }
    }

    #[test]
    fn a_credential_in_sql_is_masked_and_the_rest_still_runs() {
        check(
            mask_sql,
            &[
                "SELECT * FROM dblink('host=h password=Sup3r'::text, 'SELECT 1') t(a int)",
                "SELECT dblink('host=h password='::text || 'Sup3r', q), concat('pwd=', u.pwd, ' x')",
                r"SELECT replace(a, '\', ''), f('password=Sup3r') -- pwd=Sup3r",
                r"SELECT 'it\'s', f('password=Sup3r')",
                "SELECT pgp_sym_decrypt((card)::bytea, 'Sup3r'::text), aes_decrypt(`c`,_utf8mb4'Sup3r')",
                "SELECT * FROM u WHERE (u.api_key)::text = 'Sup3r'::text AND has_password = 'Y'",
                "SELECT * FROM s3('url', 'AKIAAAAAAAAAAAAAAAAA', 'Sup3r')",
                "SELECT 1 FROM a JOIN b ON a.password=b.password WHERE kind = 'password' AND token = 'BTC'",
            ],
        );
        check(
            mask_sql,
            &[
                "WHERE (k.api_key = ANY (ARRAY['Sup3r'::text, 'Sup3r'::text])) AND a IN ('x', 'yy')",
                "WHERE api_key IN ('Sup3r', 'Sup3r') OR 'Sup3r'::text = k.api_key OR token = 'Sup3r'",
                "SELECT 'Sup3r'::text AS password, 'public' AS kind WHERE password = md5('Sup3r'::text)",
                "SELECT json_build_object('user', 'ann', 'password', 'Sup3r'), f(x IN ('password', 'other'))",
                "SELECT dblink(('host=h password='::text || quote_literal('Sup3r'::text)), 'SELECT 1')",
                "SELECT dblink(format('password=%s host=h'::text, 'Sup3r'), 'SELECT 1')",
                "SELECT decrypt(c, decode('Sup3r'::text, 'hex'::text), 'aes'), aes_decrypt(c,unhex(sha2('Sup3r',512)))",
            ],
        );
        check(
            mask_sql,
            &[
                "WHERE api_key ~~ 'Sup3r'::text OR api_key LIKE 'Sup3r' OR api_key == 'Sup3r'",
                "WHERE NOT api_key IS DISTINCT FROM 'Sup3r' OR pgp_pub_decrypt(c, f(k), 'Sup3r') = 'x1'",
                r#"WHERE password = "Sup3r" OR a.password = "accounts2"."password""#,
                "WHERE is_secret = 'public' AND reset_password = 'pending'",
            ],
        );
        let mut hex = "aes_decrypt(x,0x4c6b3633) = 0x4c6b3634".to_owned();
        mask_sql(&mut hex);
        assert_eq!(hex, "aes_decrypt(x,'***') = 0x4c6b3634");
        let mut prefixed = "f('postgresql://u:ab/c+d@h/db', 'sk_live_0123456789abc')".to_owned();
        mask_sql(&mut prefixed);
        assert_eq!(prefixed, "f('postgresql://u:***@h/db', '***')");
        let mut quoted = "SELECT dblink('password=''a b'' host=h', 'x')".to_owned();
        mask_sql(&mut quoted);
        assert_eq!(quoted, "SELECT dblink('password=*** host=h', 'x')");
    }
}
