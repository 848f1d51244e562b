//! The two ways to write a login: a URL, and libpq's `host=h dbname=d`. Both come down to settings.
//!
//! No error quotes the text, as a misplaced password could be any part of it.

use tributary_net::text::percent_decoded;

pub(crate) const URL_FORMS: &str = "postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE, \
                                    sqlite:FILE, https://HOST/PATH or thrift://HOST:PORT";

const ADVICE: &str =
    "if its password holds any of / ? #, percent-encode them or move it to `password`";

/// A name and its value, decoded.
pub(crate) struct LoginSetting {
    /// As `plain_name` gives it.
    pub(super) name: String,
    pub(super) value: String,
    /// What an error may call it.
    pub(super) label: String,
}

impl LoginSetting {
    fn new(name: &str, value: String) -> Self {
        Self { name: name.into(), value, label: format!("`{name}`") }
    }
}

/// Names are matched without regard to case, `-` and `_`.
fn plain_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_'], "")
}

/// Whether the setting of this name is the password.
pub(crate) fn is_password(name: &str) -> bool {
    plain_name(name) == "password"
}

/// Reads what follows a URL's scheme. It is split here because a URL library refuses several hosts.
pub(crate) fn url_settings(after_scheme: &str) -> Result<Vec<LoginSetting>, String> {
    let rest = after_scheme
        .strip_prefix("//")
        .ok_or_else(|| format!("the URL must have one of the forms {URL_FORMS}"))?;
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
    let is_stray_in_query = login.is_empty() && path.is_empty() && query.contains('@');
    if path.contains('@') || rest.contains('#') || is_stray_in_query {
        return Err(format!("the URL has a stray @ or #; {ADVICE}"));
    }
    let (hosts, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(host_and_port).unzip();
    if ports.iter().any(|port| !port.is_empty() && port.parse::<u16>().is_err()) {
        return Err(format!("the URL is invalid (invalid port number); {ADVICE}"));
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts.join(",")),
        ("port", &ports.join(",")),
        ("dbname", path.trim_matches('/')),
    ];
    let given = parts.into_iter().filter(|(_, value)| !value.is_empty());
    let mut settings: Vec<_> =
        given.map(|(name, value)| LoginSetting::new(name, percent_decoded(value))).collect();
    let mut parameters = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair
            .split_once('=')
            .ok_or_else(|| format!("a parameter of the URL has no value; {ADVICE}"))?;
        parameters.push((name.to_owned(), percent_decoded(value)));
    }
    settings.extend(labelled(parameters));
    Ok(settings)
}

fn host_and_port(text: &str) -> (&str, &str) {
    match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => text.split_once(':').unwrap_or((text, "")),
    }
}

/// A name that comes after a password, or before an `@`, may be a piece of a password that was not
/// escaped. So an error calls such a parameter by its number, and not by its name.
fn labelled(parameters: Vec<(String, String)>) -> impl Iterator<Item = LoginSetting> {
    let last_at =
        parameters.iter().rposition(|(name, value)| name.contains('@') || value.contains('@'));
    let password_at = parameters.iter().position(|(name, _)| is_password(name));
    parameters.into_iter().enumerate().map(move |(index, (name, value))| {
        let may_be_password = last_at.is_some_and(|last_at| index <= last_at)
            || password_at.is_some_and(|password_at| index > password_at);
        let label = if may_be_password {
            format!("parameter number {}", index + 1)
        } else {
            format!("`{name}`")
        };
        LoginSetting { name: plain_name(&name), value, label }
    })
}

/// Whether a text starts as libpq's keywords do.
pub(crate) fn is_keywords(text: &str) -> bool {
    text.split_once('=').is_some_and(|(name, _)| is_keyword(name.trim()))
}

fn is_keyword(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
}

pub(crate) fn keyword_settings(text: &str) -> Result<Vec<LoginSetting>, String> {
    Ok(labelled(keywords(text)?).collect())
}

/// The same keywords, less the password.
pub(crate) fn keywords_without_password(text: &str) -> Result<String, String> {
    let written = |(name, value): (String, String)| {
        if value.is_empty() || value.contains(|c: char| c.is_whitespace() || c == '\'' || c == '\\')
        {
            format!("{name}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
        } else {
            format!("{name}={value}")
        }
    };
    let kept = keywords(text)?.into_iter().filter(|(name, _)| !is_password(name));
    Ok(kept.map(written).collect::<Vec<_>>().join(" "))
}

/// A value ends at a space unless it is in single quotes, and a backslash escapes the next character.
fn keywords(text: &str) -> Result<Vec<(String, String)>, String> {
    let mut pairs = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let place = pairs.len() + 1;
        let (name, after) =
            rest.split_once('=').filter(|(name, _)| is_keyword(name.trim_end())).ok_or_else(|| {
                format!("parameter number {place} is not NAME=VALUE; put a value that has spaces in single quotes")
            })?;
        let quoted = after.trim_start().strip_prefix('\'');
        let mut characters = quoted.unwrap_or(after.trim_start()).chars();
        let mut value = String::new();
        loop {
            match (characters.next(), quoted) {
                (None, Some(_)) => {
                    return Err(format!("the quote of parameter number {place} is not closed"));
                }
                (Some('\''), Some(_)) | (None, None) => break,
                (Some(space), None) if space.is_whitespace() => break,
                (Some('\\'), _) => value.extend(characters.next()),
                (Some(other), _) => value.push(other),
            }
        }
        pairs.push((name.trim_end().to_owned(), value));
        rest = characters.as_str().trim_start();
    }
    Ok(pairs)
}
