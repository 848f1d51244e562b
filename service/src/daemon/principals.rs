//! The principals who may call a daemon, by their tokens.

use std::sync::Arc;

use ring::digest::{Digest, SHA256, digest};
use ring::hmac;
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;
use tributary_catalog::Caller;

use crate::config::Principal;
use crate::error::{Error, ErrorKind, Result};

#[derive(Default)]
pub(crate) struct Principals {
    admitted: Vec<Admitted>,
    locked_out: Vec<LockedOut>,
}

struct Admitted {
    /// Digests are of one length, so comparing them does not tell a token's.
    token: Digest,
    caller: Arc<Caller>,
}

#[derive(PartialEq)]
struct LockedOut {
    name: String,
    why: String,
}

impl Principals {
    /// Logs who is locked out, unless they were in `old` too.
    pub(crate) fn new(configured: Vec<Principal>, old: Option<&Self>) -> Self {
        let mut principals = Self::default();
        for Principal { caller, token } in &configured {
            let holders = |token: &str| {
                let tokens = configured.iter().filter_map(|other| other.token.as_ref().ok());
                tokens.filter(|other| other.expose_secret() == token).count()
            };
            let why = match token.as_ref().map(ExposeSecret::expose_secret) {
                Ok(token) if holders(token) == 1 => {
                    let token = digest(&SHA256, token.as_bytes());
                    principals.admitted.push(Admitted { token, caller: Arc::new(caller.clone()) });
                    continue;
                }
                Ok(_) => "another principal has the same token".into(),
                Err(why) => why.clone(),
            };
            let locked_out = LockedOut { name: caller.name.clone(), why };
            if old.is_none_or(|old| !old.locked_out.contains(&locked_out)) {
                let LockedOut { name, why } = &locked_out;
                tracing::error!(principal = name, error = why, "a principal can't sign in");
            }
            principals.locked_out.push(locked_out);
        }
        principals
    }

    /// Whether the configuration has none, so that everyone on this machine may do anything.
    pub(crate) fn is_empty(&self) -> bool {
        self.admitted.is_empty() && self.locked_out.is_empty()
    }

    fn find(&self, name: &str) -> Option<&Admitted> {
        self.admitted.iter().find(|one| one.caller.name == name)
    }

    /// The principal of this name, unless they are locked out.
    pub(crate) fn named(&self, name: &str) -> Option<Arc<Caller>> {
        self.find(name).map(|one| one.caller.clone())
    }

    /// The principal whose token this is.
    pub(crate) fn with_token(&self, token: &str) -> Result<Arc<Caller>> {
        let given = digest(&SHA256, token.trim().as_bytes());
        // Every token is compared, so the time taken does not tell which one matched.
        let mut found = None;
        for known in &self.admitted {
            if known.token.as_ref().ct_eq(given.as_ref()).into() {
                found = Some(known.caller.clone());
            }
        }
        found.ok_or_else(|| Error::new(ErrorKind::Unauthenticated, "the token is no principal's"))
    }

    /// A key that only a principal's token gives, so what it signs lapses when the token is replaced.
    pub(crate) fn key_of(&self, name: &str) -> Option<hmac::Key> {
        self.find(name).map(|one| hmac::Key::new(hmac::HMAC_SHA256, one.token.as_ref()))
    }

    /// Whether the same principals have the same tokens in both.
    pub(crate) fn has_tokens_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|all| all.admitted.iter().map(|one| (one.token.as_ref(), &one.caller.name)));
        own.eq(others)
    }
}
