//! Who is calling: bearer tokens or, with no principals, that the caller is on this machine.

use std::net::IpAddr;
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;
use ring::digest::{Digest, SHA256, digest};
use ring::hmac;
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;
use tributary_catalog::{Caller, Catalog};

use super::{Code, Result, Status};
use crate::Principal;
use crate::daemon::Daemon;

pub(crate) struct Gate {
    /// Digests are of one length, so comparing them does not tell a token's.
    tokens: Vec<(Digest, Arc<Caller>)>,
    /// The principals who can't call, and why.
    locked_out: Vec<(String, String)>,
}

impl Daemon {
    /// The catalog as the sender of a request may use it, and their name.
    pub(crate) fn admit(&self, headers: &HeaderMap) -> Result<(Catalog, String)> {
        let gate = &self.current().gate;
        gate.check_site(headers)?;
        Ok(self.serving(gate.identify(headers)?))
    }

    /// The catalog as someone may use it, and their name.
    pub(crate) fn serving(&self, caller: Option<Arc<Caller>>) -> (Catalog, String) {
        match caller {
            Some(caller) => (self.catalog.acting_as(caller.clone()), caller.name.clone()),
            None => (self.catalog.clone(), "local".into()),
        }
    }
}

impl Gate {
    /// Logs who is locked out, unless the `old` gate did.
    pub(crate) fn new(principals: Vec<Principal>, old: Option<&Self>) -> Self {
        let mut gate = Self { tokens: Vec::new(), locked_out: Vec::new() };
        let hashed: Vec<_> = principals
            .into_iter()
            .map(|one| {
                (
                    one.token.map(|token| digest(&SHA256, token.expose_secret().as_bytes())),
                    one.caller,
                )
            })
            .collect();
        for (token, caller) in &hashed {
            let holders = |own: &Digest| {
                hashed
                    .iter()
                    .filter(|(other, _)| {
                        other.as_ref().is_ok_and(|other| other.as_ref() == own.as_ref())
                    })
                    .count()
            };
            match token {
                Ok(token) if holders(token) == 1 => {
                    gate.tokens.push((*token, Arc::new(caller.clone())))
                }
                Ok(_) => gate
                    .locked_out
                    .push((caller.name.clone(), "another principal has the same token".into())),
                Err(why) => gate.locked_out.push((caller.name.clone(), why.clone())),
            }
        }
        for (principal, error) in
            gate.locked_out.iter().filter(|one| old.is_none_or(|old| !old.locked_out.contains(one)))
        {
            tracing::error!(principal, error, "a principal can't sign in");
        }
        gate
    }

    pub(crate) fn is_open(&self) -> bool {
        self.tokens.is_empty() && self.locked_out.is_empty()
    }

    /// The principal of this name, unless they are locked out.
    pub(crate) fn caller(&self, name: &str) -> Option<Arc<Caller>> {
        self.tokens.iter().map(|(_, caller)| caller).find(|caller| caller.name == name).cloned()
    }

    /// A key that only a principal's token gives, so what it signs lapses when the token is replaced.
    pub(crate) fn key_of(&self, name: &str) -> Option<hmac::Key> {
        let (token, _) = self.tokens.iter().find(|(_, caller)| caller.name == name)?;
        Some(hmac::Key::new(hmac::HMAC_SHA256, token.as_ref()))
    }

    /// Whether the same principals have the same tokens in both.
    pub(crate) fn has_tokens_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|gate| gate.tokens.iter().map(|(token, caller)| (token.as_ref(), &caller.name)));
        own.eq(others)
    }

    /// With no tokens, a page in a browser on this machine could call; these headers give it away.
    pub(super) fn check_site(&self, headers: &HeaderMap) -> Result<()> {
        if !self.is_open() {
            return Ok(());
        }
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_loopback = |authority: Authority| {
            let host = authority.host().trim_matches(['[', ']']);
            host.eq_ignore_ascii_case("localhost")
                || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        };
        let foreign = match (text(HOST), text(ORIGIN)) {
            (Some(host), _) if !host.parse().is_ok_and(is_loopback) => "Host",
            (host, Some(origin))
                if origin.split_once("://").is_none_or(|(_, site)| Some(site) != host) =>
            {
                "Origin"
            }
            _ => return Ok(()),
        };
        Err(Status::new(
            Code::PermissionDenied,
            format!(
                "the request's {foreign} is foreign; with no principals configured, only this machine is served"
            ),
        ))
    }

    /// `None` is the user of a daemon that has no principals.
    pub(crate) fn identify(&self, headers: &HeaderMap) -> Result<Option<Arc<Caller>>> {
        if self.is_open() {
            return Ok(None);
        }
        let given =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, token)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        else {
            return Err(Status::new(
                Code::Unauthenticated,
                "send a token, as `Authorization: Bearer TOKEN`",
            ));
        };
        self.holder(token).map(Some)
    }

    /// The principal whose token this is.
    pub(crate) fn holder(&self, token: &str) -> Result<Arc<Caller>> {
        let (given, mut found) = (digest(&SHA256, token.trim().as_bytes()), None);
        for (known, caller) in &self.tokens {
            if known.as_ref().ct_eq(given.as_ref()).into() {
                found = Some(caller);
            }
        }
        found
            .cloned()
            .ok_or_else(|| Status::new(Code::Unauthenticated, "the token is no principal's"))
    }
}
