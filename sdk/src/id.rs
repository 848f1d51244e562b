//! Entry ids and fully qualified names.

/// An entry's id in its source, such as `databases/shop/tables/orders`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(crate) String);

impl Id {
    /// The id of an entry at the top of the source. `name` may hold any text.
    pub fn top(collection: &str, name: &str) -> Self {
        Self([collection, "/", &encode(name)].concat())
    }

    /// The id of an entry within this one.
    #[must_use]
    pub fn child(&self, collection: &str, name: &str) -> Self {
        Self([&self.0, "/", collection, "/", &encode(name)].concat())
    }

    /// An id as [`Self::as_str`] gave it. A malformed one ends the run when it is used.
    pub fn encoded(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The encoded form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The entry's own plain name.
    pub fn name(&self) -> String {
        decode(self.0.rsplit('/').next().unwrap_or_default())
    }

    /// The plain names down to the entry, its own last.
    pub fn names(&self) -> Vec<String> {
        self.0.split('/').skip(1).step_by(2).map(decode).collect()
    }
}

fn decode(name: &str) -> String {
    name.replace("%2E", ".").replace("%00", "\0").replace("%2F", "/").replace("%25", "%")
}

fn encode(name: &str) -> String {
    match name {
        "." | ".." => name.replace('.', "%2E"),
        _ => name.replace('%', "%25").replace('/', "%2F").replace('\0', "%00"),
    }
}

/// A name in Dataplex's form, such as ``postgresql:`db.example.com`.shop.public.orders``.
pub fn fully_qualified_name(prefix: &str, segments: &[&str]) -> String {
    if segments.is_empty() { prefix.into() } else { format!("{prefix}:{}", dotted(segments)) }
}

/// Joins names with dots. One that could be misread is put in backticks.
pub(crate) fn dotted(segments: &[&str]) -> String {
    let mut name = String::new();
    for (index, segment) in segments.iter().enumerate() {
        if index > 0 {
            name.push('.');
        }
        if segment.is_empty()
            || segment.contains(|c: char| matches!(c, '.' | ':' | '`') || c.is_whitespace())
        {
            name.extend(["`", &segment.replace('`', "``"), "`"]);
        } else {
            name.push_str(segment);
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_survive() {
        for name in ["a/b", "100%", "%2F", "%252E", "..", "", "a\0b"] {
            let id = Id::top("databases", "d").child("tables", name);
            assert_eq!((id.name().as_str(), id.as_str().matches('/').count()), (name, 3));
        }
        assert_eq!(
            fully_qualified_name("mysql", &["db.example.com", "a b", "t`"]),
            "mysql:`db.example.com`.`a b`.`t```"
        );
    }
}
