//! Masking the credentials that a source's SQL, defaults, comments and settings may hold.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::{Finding, ReportedEntry, TypeName};

const MASK: &str = "***";

/// How the name of a setting or a column that holds a credential ends.
const NAME: &str = concat!(
    "(?:pass(?:word|wd|phrase)|pwd|secret(?:[_.-]?access)?(?:[_.-]?key)?",
    "|(?:api|account|private|sharedaccess)[_.-]?key",
    "|(?:access|auth|api|session|refresh|bearer)[_.-]?token)",
);

/// How much of the text around a value is looked at, in bytes.
const CONTEXT: usize = 400;

fn pattern(source: &str) -> Regex {
    let source = format!("(?is){}", source.replace("NAME", NAME));
    Regex::new(&source).expect("the pattern is sound")
}

/// Every pattern below needs one of these. Nearly all text has none, and is not looked at again.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "(?-u)pass|pwd|secret|token|(?:api|account|private|access)[_.-]?key|://|thin:",
        "|bearer |basic |crypt|hmac|identified|a[ks]ia[a-z0-9]{16}",
    ))
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("NAME$"));

/// `password=…` in a connection string, quoted in any of the usual ways, and a key in a URL's query.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:NAME\s*=\s*|[?&](?:token|key|sig|[\w-]*signature)=)",
        r#"(''(?:[^']|'''')+''|\\'.*?\\'|'(?:[^'\\]|\\.)*'|"[^"]*"|\{[^}]*\}|[^\s'"]+)"#,
    ))
});

/// Where the next setting begins, in a list with `;` or `&` between.
static NEXT_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"[;&](?:[\w -]+=|\s*$)"));

/// A password in a URL or in JSON, and the token of an `Authorization` header.
static EMBEDDED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r#"://[^\s/:@'"]*:([^\s/'"]+)@"#,
        r#"oracle:thin:[^\s/@]+/([^\s@]+)@"#,
        r#"NAME"\s*:\s*"([^"]+)""#,
        r"(?:\bbearer |authorization\W{1,9}basic )([\w.~+/=-]{16,})",
    ]
    .map(pattern)
});

/// The quoted text and the comments of SQL: first as the standard quotes, then with backslashes.
static QUOTED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"'(?:[^']|'')*'", r"'(?:[^'\\]|''|\\.)*'"]
        .map(|text| pattern(&format!(r#"{text}|"[^"]*"|\$\w*\$.*?\$\w*\$|--[^\n]*|/\*.*?\*/"#)))
});

/// SQL whose next string is a credential as a whole.
static BEFORE_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        // `password = '…'`, `PASSWORD '…'` and `IDENTIFIED BY '…'`.
        r#"(?:NAME["`]?\)?(?:::\w+)?\s*(?:=>?|:=|<>|!=)?|identified\s+by"#,
        // `'password=' || '…'` and `concat('password=', '…')`.
        r"|NAME\s*=\s*'(?:::\w+)?\)?\s*(?:\|\||,)",
        // The key of a cipher, which is its second argument.
        r"|(?:(?:en|de)crypt(?:_bytea|_iv)?|hmac)\((?:[^(),]|\((?:[^()]|\([^()]*\))*\))*,\s*\(?",
        // The secret that follows the id of an AWS access key.
        r"|'A[KS]IA[A-Z0-9]{16}'(?:::\w+)?\s*,",
        r")\s*(?:_\w+|\bE)?$",
    ))
});

impl ReportedEntry {
    pub(crate) fn mask_credentials(&mut self) {
        for text in [&mut self.source.description, &mut self.source.resource] {
            mask_text(text);
        }
        self.source.labels.iter_mut().for_each(|(key, value)| mask_field(key, value, true));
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
        // These name columns.
        Value::String(_) if matches!(key, "name" | "fields") => {}
        Value::String(text) => mask_field(key, text, by_name),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(key, item, by_name)),
        Value::Object(fields) => {
            let name = fields.get("name").and_then(Value::as_str).unwrap_or_default();
            if is_secret_name(name)
                && let Some(Value::String(default)) = fields.get_mut("defaultValue")
                && let Some(text) = QUOTED[0].find(default).filter(|text| text.start() == 0)
            {
                mask_ranges(default, std::iter::once(text.start() + 1..text.end() - 1));
            }
            fields.iter_mut().for_each(|(key, field)| mask_value(key, field, by_name));
        }
        _ => {}
    }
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

fn mask_text(text: &mut String) {
    if HINT.is_match(text) {
        mask_ranges(text, secrets_in(text));
    }
}

/// Only strings and comments are searched, so that `a.password = b.password` stays as it is.
fn mask_sql(sql: &mut String) {
    if !HINT.is_match(sql) {
        return;
    }
    // The two ways of quoting differ only where a backslash stands before a quote.
    let ways = if sql.contains("\\'") { &QUOTED[..] } else { &QUOTED[..1] };
    let mut secrets = Vec::new();
    for quoted in ways.iter().flat_map(|way| way.find_iter(sql)) {
        let is_string = quoted.as_str().starts_with('\'');
        let quotes = usize::from(is_string);
        let inner = quoted.start() + quotes..quoted.end() - quotes;
        let before =
            &sql[sql.floor_char_boundary(quoted.start().saturating_sub(CONTEXT))..quoted.start()];
        if is_string && BEFORE_SECRET.is_match(before) {
            secrets.push(inner);
        } else {
            let found = secrets_in(&sql[inner.clone()]).into_iter();
            secrets
                .extend(found.map(|secret| inner.start + secret.start..inner.start + secret.end));
        }
    }
    mask_ranges(sql, secrets);
}

fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let embedded = EMBEDDED.iter().flat_map(|pattern| pattern.captures_iter(text));
    let mut secrets: Vec<_> = embedded.filter_map(|found| Some(found.get(1)?.range())).collect();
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

/// `has_password = 'Y'` gives nothing away.
fn is_flag(value: &str) -> bool {
    let value = value.trim_matches(['\'', '"']);
    let words = ["true", "false", "yes", "no", "null"];
    value.len() < 2 || words.iter().any(|word| value.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text has `Sup3r` where a credential is, and must come out with `***` there alone.
    fn check(mask: fn(&mut String), texts: &[&str]) {
        for text in texts {
            let mut masked = text.to_string();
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
                "From host=h password=Sup3r dbname=d",
                "Server=h;Pwd=Sup3r;User Id=u;AccountKey=Sup3r;",
                "postgres://user:Sup3r@host:5432/db, and jdbc:oracle:thin:scott/Sup3r@host",
                "https://host/file?v=1&sig=Sup3r&page=2",
                r#"{"client_secret": "Sup3r", "secret": true}"#,
                "password: a bcrypt hash. The bearer of a token; is_secret = 1 if hidden",
                "https://host:8080/a@b, größe",
            ],
        );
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
        let mut quoted = "SELECT dblink('password=''a b'' host=h', 'x')".to_owned();
        mask_sql(&mut quoted);
        assert_eq!(quoted, "SELECT dblink('password=*** host=h', 'x')");
    }
}
