//! The sessions of those who are signed in to the console. They are stored, so one that ends has ended on every daemon.
//!
//! A cookie holds a principal's name and a random secret. Its session is stored under an HMAC of
//! that secret, whose key comes from the principal's token. So nobody who reads the store can make
//! the cookie, and a session is not found once its token has been replaced.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jiff::Timestamp;
use ring::hmac;
use ring::rand::SystemRandom;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Catalog, Document, SESSIONS};

use crate::daemon::{Daemon, Principals};
use crate::error::{Error, ErrorKind, Result};
use crate::schedule::later;
use crate::service::Service;

/// How long a session lasts.
pub const SESSION_LIFE: Duration = Duration::from_hours(7 * 24);

#[derive(Serialize, Deserialize)]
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
fn token_mark(principals: &Principals, principal: &str) -> Option<u16> {
    let tag = hmac::sign(&principals.key_of(principal)?, b"mark");
    tag.as_ref().first_chunk().copied().map(u16::from_be_bytes)
}

/// The name that a cookie's session has, if there is one.
fn session_name(principals: &Principals, cookie: &str) -> Option<String> {
    let (principal, _secret) = cookie.split_once('.')?;
    let principal = String::from_utf8(BASE64.decode(principal).ok()?).ok()?;
    let tag = hmac::sign(&principals.key_of(&principal)?, cookie.as_bytes());
    Some(format!("{SESSIONS}/{}", BASE64.encode(tag)))
}

impl Daemon {
    /// Starts a session for the holder of a token, and gives its cookie. The session of
    /// `old_cookie` ends: the browser is about to lose that, and could then never sign it out.
    pub fn sign_in(self: &Arc<Self>, token: &str, old_cookie: &str) -> Result<String> {
        let principals = &self.current().principals;
        let caller = principals.with_token(token)?;
        self.sign_out(old_cookie)?;
        let failed = || Error::new(ErrorKind::Internal, "a session could not be made");
        let secret: [u8; 32] =
            ring::rand::generate(&SystemRandom::new()).map_err(|_| failed())?.expose();
        let cookie = format!("{}.{}", BASE64.encode(&caller.name), BASE64.encode(secret));
        let session = Session {
            name: session_name(principals, &cookie).ok_or_else(failed)?,
            principal: caller.name.clone(),
            token_mark: token_mark(principals, &caller.name).ok_or_else(failed)?,
            expires: later(Timestamp::now(), SESSION_LIFE),
        };
        let catalog = Service::in_daemon(self, None).catalog()?;
        catalog.edit_documents(&caller.name, move |all| all.create(&session.name, &session))?;
        Ok(cookie)
    }

    /// Ends the session of this cookie, if it has one.
    pub fn sign_out(self: &Arc<Self>, cookie: &str) -> Result<()> {
        let catalog = Service::in_daemon(self, None).catalog()?;
        end(&catalog, Vec::from_iter(self.session(cookie)?))
    }

    /// The service for whoever is signed in with this cookie, if anyone is.
    pub fn admit_session(self: &Arc<Self>, cookie: &str) -> Result<Option<Service>> {
        let session = self.session(cookie)?;
        let caller = session.and_then(|it| self.current().principals.named(&it.principal));
        Ok(caller.map(|caller| Service::in_daemon(self, Some(caller))))
    }

    fn session(&self, cookie: &str) -> Result<Option<Session>> {
        let Some(name) = session_name(&self.current().principals, cookie) else { return Ok(None) };
        Ok(self.catalog.read()?.document(&name)?)
    }
}

/// Ends the sessions whose principals are gone or have other tokens now, so that putting a token
/// back revives none.
pub(crate) fn end_outdated_sessions(catalog: &Catalog, principals: &Principals) -> Result<()> {
    let mut all: Vec<Session> = catalog.read()?.documents(SESSIONS, "")?;
    all.retain(|session| token_mark(principals, &session.principal) != Some(session.token_mark));
    end(catalog, all)
}

fn end(catalog: &Catalog, sessions: Vec<Session>) -> Result<()> {
    if sessions.is_empty() {
        return Ok(());
    }
    Ok(catalog.edit_documents("", move |documents| {
        sessions.iter().try_for_each(|session| documents.delete::<Session>(&session.name))
    })?)
}
