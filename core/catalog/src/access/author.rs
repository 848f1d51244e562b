//! Who makes a write: the name that the change log gives them, and their rights.

use super::rights::Rights;

/// Who is writing.
#[derive(Debug, Clone)]
pub(crate) struct Author {
    pub(crate) actor: String,
    pub(crate) run: Option<i64>,
    pub(crate) rights: Rights,
}

impl Author {
    pub(crate) fn user(name: &str, rights: Rights) -> Self {
        Self { actor: format!("user:{name}"), run: None, rights }
    }

    pub(crate) fn retention() -> Self {
        Self { actor: "retention".into(), run: None, rights: Rights::default() }
    }

    pub(crate) fn upgrade() -> Self {
        Self { actor: "upgrade".into(), run: None, rights: Rights::default() }
    }

    pub(crate) fn is_upgrade(&self) -> bool {
        self.actor == "upgrade"
    }

    pub(crate) fn insights(on_behalf_of: &str) -> Self {
        Self { actor: format!("insights:{on_behalf_of}"), run: None, rights: Rights::default() }
    }

    pub(crate) fn is_insights(&self) -> bool {
        self.actor.starts_with("insights:")
    }
}
