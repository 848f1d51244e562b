//! The sessions of those who are signed in. They are stored, so one that ends has ended on every daemon.
//!
//! A cookie holds a principal's name and a random secret. Its session is stored under an HMAC of
//! that secret, whose key comes from the principal's token. So nobody who reads the store can make
//! the cookie, and a session is not found once its token has been replaced.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jiff::{SignedDuration, Timestamp};
use ring::hmac;
use ring::rand::SystemRandom;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Caller, Catalog, Document, SESSIONS};

use crate::http::{Code, Gate, Result, Status};

pub(super) const LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Serialize, Deserialize)]
struct Session {
    /// The name that it is stored under.
    name: String,
    principal: String,
    /// See [`token_mark`].
    token_mark: u16,
    expires: Timestamp,
}

impl Document for Session {
    fn expires(&self) -> Option<Timestamp> {
        Some(self.expires)
    }
}

/// Sixteen bits that follow from a principal's token. They are enough to notice that it was
/// replaced while no daemon ran, and too few to confirm a guess of it.
fn token_mark(gate: &Gate, principal: &str) -> Option<u16> {
    let tag = hmac::sign(&gate.key_of(principal)?, b"mark");
    tag.as_ref().first_chunk().copied().map(u16::from_be_bytes)
}

/// A cookie's principal, and the name that its session has if there is one.
fn read_cookie(gate: &Gate, cookie: &str) -> Option<(String, String)> {
    let (principal, _secret) = cookie.split_once('.')?;
    let principal = String::from_utf8(BASE64.decode(principal).ok()?).ok()?;
    let tag = hmac::sign(&gate.key_of(&principal)?, cookie.as_bytes());
    Some((principal, format!("{SESSIONS}/{}", BASE64.encode(tag))))
}

/// Starts a session, and gives its cookie.
pub(super) fn start(catalog: &Catalog, gate: &Gate, caller: &Caller) -> Result<String> {
    let failed = || Status::new(Code::Internal, "a session could not be made");
    let secret: [u8; 32] =
        ring::rand::generate(&SystemRandom::new()).map_err(|_| failed())?.expose();
    let cookie = format!("{}.{}", BASE64.encode(&caller.name), BASE64.encode(secret));
    let (principal, name) = read_cookie(gate, &cookie).ok_or_else(failed)?;
    let session = Session {
        name: name.clone(),
        token_mark: token_mark(gate, &principal).ok_or_else(failed)?,
        principal,
        expires: Timestamp::now() + LIFE,
    };
    catalog.keep(&caller.name, &name, |_| Ok(Some(session)))?;
    Ok(cookie)
}

fn find(catalog: &Catalog, gate: &Gate, cookie: &str) -> Result<Option<Session>> {
    let Some((_, name)) = read_cookie(gate, cookie) else { return Ok(None) };
    Ok(catalog.read()?.document(&name)?)
}

/// Who is signed in with this cookie.
pub(super) fn holder(catalog: &Catalog, gate: &Gate, cookie: &str) -> Result<Option<Arc<Caller>>> {
    Ok(find(catalog, gate, cookie)?.and_then(|session| gate.caller(&session.principal)))
}

/// Ends the session of this cookie, if it has one.
pub(super) fn end(catalog: &Catalog, gate: &Gate, cookie: &str) -> Result<()> {
    find(catalog, gate, cookie)?.map_or(Ok(()), |session| delete(catalog, &session))
}

/// Ends the sessions whose principals are gone or have other tokens now, so that putting a token
/// back revives none.
pub(crate) fn end_outdated(catalog: &Catalog, gate: &Gate) -> Result<()> {
    let all: Vec<Session> = catalog.read()?.documents(SESSIONS, "")?;
    all.iter()
        .filter(|session| token_mark(gate, &session.principal) != Some(session.token_mark))
        .try_for_each(|session| delete(catalog, session))
}

fn delete(catalog: &Catalog, session: &Session) -> Result<()> {
    catalog.keep::<Session>(&session.principal, &session.name, |_| Ok(None))?;
    Ok(())
}
