//! The passwords that `psql` finds by itself: in `PGPASSWORD`, or in `~/.pgpass`.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::{ServerAddress, ServerLogin};

/// The password that `psql` would use if it were given none, and where that is from.
pub(crate) fn find(login: &ServerLogin) -> Option<(SecretString, String)> {
    if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|text| !text.is_empty()) {
        return Some((password.into(), "PGPASSWORD".into()));
    }
    let path = match std::env::var_os("PGPASSFILE").filter(|path| !path.is_empty()) {
        Some(path) => PathBuf::from(path),
        None => std::env::home_dir()?.join(".pgpass"),
    };
    if !is_private(&path) {
        return None;
    }
    let text = std::fs::read_to_string(&path).ok()?;
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).map(fields).collect();
    let password_at = |address| lines.iter().find_map(|line| password_in(line, login, address));
    let password = login.addresses.iter().find_map(password_at)?;
    Some((password.into(), path.display().to_string()))
}

/// A line's password, if the line is for this login. `*` matches anything.
fn password_in<'a>(
    line: &'a [String],
    login: &ServerLogin,
    address: &ServerAddress,
) -> Option<&'a str> {
    let [host, port, database, user, password, ..] = line else { return None };
    let matches = |field: &str, value: &str| field == "*" || field == value;
    let is_for_login = matches(host, address.name())
        && matches(port, &address.port.to_string())
        && matches(database, login.database.as_deref().unwrap_or("postgres"))
        && matches(user, &login.user);
    is_for_login.then_some(password)
}

/// Splits a line at its colons. A backslash escapes a colon, or itself.
fn fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

/// libpq passes over a file that others have any access to.
#[cfg(unix)]
fn is_private(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 == 0)
}

#[cfg(not(unix))]
fn is_private(_: &Path) -> bool {
    true
}
