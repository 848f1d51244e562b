//! The passwords that `psql` finds by itself: in `PGPASSWORD`, or in `~/.pgpass`.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::{Address, Login};

impl Login {
    /// The password that `psql` would use if it were given none, and where that is from.
    pub(crate) fn ambient_password(&self) -> Option<(SecretString, String)> {
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|text| !text.is_empty()) {
            return Some((password.into(), "PGPASSWORD".into()));
        }
        let named = std::env::var_os("PGPASSFILE").filter(|path| !path.is_empty());
        let path =
            named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
        let text = std::fs::read_to_string(&path).ok().filter(|_| is_private(&path))?;
        let lines: Vec<_> =
            text.lines().filter(|line| !line.starts_with('#')).map(fields).collect();
        let password = self.addresses.iter().find_map(|address| {
            lines.iter().find(|line| line.len() > 4 && self.is_matched(address, line))
        })?;
        Some((password[4].clone().into(), path.display().to_string()))
    }

    /// A line is `host:port:database:user:password`, and `*` matches anything.
    fn is_matched(&self, address: &Address, line: &[String]) -> bool {
        let port = address.port.to_string();
        let own =
            [address.name(), &port, self.database.as_deref().unwrap_or("postgres"), &self.user];
        line.iter().zip(own).all(|(field, own)| field == "*" || field == own)
    }
}

/// A backslash escapes a colon, or itself.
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
