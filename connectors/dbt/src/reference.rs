//! The ways in which a test or a constraint names a relation.

#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    Ref {
        package: Option<&'a str>,
        name: &'a str,
        version: Option<&'a str>,
    },
    Source {
        source: &'a str,
        table: &'a str,
    },
    /// The parts of a name in the warehouse.
    Relation(Vec<String>),
}

impl<'a> Reference<'a> {
    /// Finds a `ref(…)` or a `source(…)` anywhere in the text, which is otherwise a relation's name.
    pub fn parse(text: &'a str) -> Self {
        Self::call(text).unwrap_or_else(|| Self::Relation(relation_parts(text)))
    }

    fn call(text: &'a str) -> Option<Self> {
        let (before, arguments) = text.split_once(')')?.0.rsplit_once('(')?;
        let function =
            before.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let literal = |text: &'a str| text.trim().trim_matches(['\'', '"']);
        let (mut names, mut version) = (Vec::new(), None);
        for argument in arguments.split(',').filter(|argument| !argument.trim().is_empty()) {
            match argument.split_once('=') {
                Some((key, value)) if matches!(key.trim(), "v" | "version") => {
                    version = Some(literal(value));
                }
                _ => names.push(literal(argument)),
            }
        }
        match (function, &names[..]) {
            ("ref", &[name]) => Some(Self::Ref { package: None, name, version }),
            ("ref", &[package, name]) => Some(Self::Ref { package: Some(package), name, version }),
            ("source", &[source, table]) => Some(Self::Source { source, table }),
            _ => None,
        }
    }
}

/// Without quotes and in lower case, since a name that a person wrote need not have dbt's.
pub fn relation_parts(name: &str) -> Vec<String> {
    let plain = |part: &str| part.trim().trim_matches(['"', '`', '[', ']']).to_lowercase();
    name.split('.').map(plain).collect()
}
