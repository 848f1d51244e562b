//! Entry ids: typed paths such as `databases/shop/tables/orders`.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::invalid::clip;
use crate::name::is_id_character;
use crate::{Invalid, dotted, limits};

/// An entry's id within its group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EntryId(String);

impl EntryId {
    /// An id that was checked before, or that is only looked up.
    pub fn opaque(text: String) -> Self {
        Self(text)
    }

    /// An id from a connector: pairs of a collection and an encoded name.
    pub fn typed_path(text: String) -> Result<Self, Invalid> {
        let refuse = |why: &str| Err(Invalid::new(format!("the id `{}` {why}", clip(&text))));
        let segments: Vec<&str> = text.splitn(2 * limits::ID_LEVELS + 1, '/').collect();
        if matches!(segments[..], ["projects", _, "locations", _, "entryGroups", ..])
            || segments.iter().any(|segment| matches!(*segment, "." | ".."))
            || text.starts_with('/')
        {
            return refuse("points outside the source's own entry group");
        }
        if segments.len() > 2 * limits::ID_LEVELS {
            return refuse(&format!("is over the limit of {} levels", limits::ID_LEVELS));
        }
        let is_collection = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.chars().all(is_id_character)
        };
        for pair in segments.chunks(2) {
            match pair {
                [collection, name] if is_collection(collection) => {
                    if encode(&decode(name)) != *name {
                        return refuse(
                            "must percent-encode `%`, `/` and NUL in a name, and nothing else",
                        );
                    }
                }
                _ => return refuse("is not a typed path such as databases/shop/tables/orders"),
            }
        }
        Ok(Self(text))
    }

    /// The typed path through these pairs of a collection and a plain name.
    pub(crate) fn of_steps<'a>(steps: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let step = |(collection, name)| format!("{collection}/{}", encode(name));
        Self(steps.into_iter().map(step).collect::<Vec<_>>().join("/"))
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id of the enclosing entry.
    pub fn parent(&self) -> Option<Self> {
        let (end, _) = self.0.rmatch_indices('/').nth(1)?;
        Some(Self(self.0[..end].into()))
    }

    /// The enclosing entries, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The plain names along the path, outermost first.
    pub fn names(&self) -> Vec<Cow<'_, str>> {
        self.0.split('/').skip(1).step_by(2).map(decode).collect()
    }

    pub(crate) fn segments(&self) -> Vec<Cow<'_, str>> {
        self.0.split('/').map(decode).collect()
    }

    /// Checks the id of an entry that people make.
    pub fn check_custom(&self) -> Result<(), Invalid> {
        if self.0.split('/').any(|segment| matches!(segment, "." | "..")) {
            return Err(Invalid::new(
                "an entry's id can't have `.` or `..` between slashes, as no URL could name it",
            ));
        }
        limits::characters("the id", &self.0, limits::NAME_CHARACTERS)?;
        if self.0.is_empty() || self.0.contains('\0') {
            return Err(Invalid::new("an entry's id can't be empty or hold NUL"));
        }
        Ok(())
    }

    /// The entry's own plain name.
    pub fn leaf(&self) -> String {
        let mut name = decode(self.0.rsplit('/').next().unwrap_or_default()).into_owned();
        limits::replace_nul(&mut name);
        name
    }

    /// The names joined by dots, with backticks where the command line needs them.
    pub fn dotted(&self) -> String {
        dotted::join(self.names())
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn decode(segment: &str) -> Cow<'_, str> {
    percent_decode_str(segment).decode_utf8_lossy()
}

fn encode(name: &str) -> Cow<'_, str> {
    match name {
        // HTTP clients resolve these two as path steps.
        "." | ".." => name.replace('.', "%2E").into(),
        _ if name.contains(['%', '/', '\0']) => {
            name.replace('%', "%25").replace('/', "%2F").replace('\0', "%00").into()
        }
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_survives_its_id() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = ['a', 'B', '%', '/', '.', '2', 'F', '`', '@', ' ', '\0', 'é'];
        for _ in 0..2000 {
            let name: String =
                (0..random.usize(..5)).filter_map(|_| random.choice(alphabet)).collect();
            let id = EntryId::typed_path(format!("databases/d/tables/{}", encode(&name))).unwrap();
            assert_eq!(id.names(), ["d", &name]);
            assert_eq!(dotted::split(&id.dotted()).unwrap(), ["d", &name]);
            assert_eq!(id.parent().unwrap().as_str(), "databases/d");
        }
    }

    #[test]
    fn malformed_ids_are_refused() {
        for (id, why) in [
            ("projects/p/locations/l/entryGroups/@other/entries/x", "outside"),
            ("../@other/tables/t", "outside"),
            ("tables", "typed path"),
            ("", "typed path"),
            ("tables/%41", "percent-encode"),
            ("tables/50%", "percent-encode"),
            (&("a/b/".repeat(40) + "a/b"), "levels"),
        ] {
            let error = EntryId::typed_path(id.into()).unwrap_err().to_string();
            assert!(error.contains(why), "{id}: {error}");
        }
    }
}
