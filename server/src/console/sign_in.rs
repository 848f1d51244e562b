//! Signing in and out, and refusing the forms of other sites.
//!
//! The cookie is a principal's name and an expiry, signed with a key from their token. So no daemon
//! keeps any state, and the cookie is of no use as a token.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use hyper::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode};
use jiff::Timestamp;
use maud::{Markup, html};
use ring::hmac;
use tributary_catalog::Caller;

use super::{Address, Chrome, Fields, Response, document, icons, redirect};
use crate::http::{Code, Gate, Result, Status};

const NAME: &str = "tributary-session";
const LIFE: Duration = Duration::days(7);

fn header(headers: &HeaderMap, name: impl hyper::header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let found = lines.flat_map(Cookie::split_parse).flatten().find(|one| one.name() == name);
    found.map(|one| one.value().into())
}

/// A browser says where each form comes from, and no page can make it lie. One that does not say is refused.
pub(super) fn check_origin(headers: &HeaderMap) -> Result<()> {
    let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
    let is_own = match header(headers, "sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => origin.is_some_and(|(_, site)| Some(site) == header(headers, HOST)),
    };
    let why = "the form was not sent from a page of this console, so nothing was changed";
    if is_own { Ok(()) } else { Err(Status::new(Code::PermissionDenied, why)) }
}

/// Who is visiting, or else what they get in place of a page. `None` is the user of a daemon with no principals.
pub(super) fn admit(
    gate: &Gate,
    head: &Parts,
    form: Option<&Fields>,
    chrome: &Chrome,
) -> std::result::Result<Option<Arc<Caller>>, Box<Response>> {
    let known = match gate.is_open() || head.headers.contains_key(AUTHORIZATION) {
        true => gate.identify(&head.headers).ok(),
        false => None,
    };
    let known = known.or_else(|| signed_in(gate, &head.headers).map(Some));
    let query = Fields::parse(head.uri.query().unwrap_or_default().as_bytes());
    // Browsers take `//host` and `/\host` for other sites, and pass over tabs.
    let is_local =
        |to: &&str| to.starts_with('/') && !to.starts_with("//") && !to.contains(['\\', '\t']);
    let next = query.given("next").filter(is_local).unwrap_or("/");
    Err(Box::new(match (head.uri.path(), form, known) {
        ("/sign-out", Some(_), _) => {
            with_cookie(redirect("/"), head, String::new(), Duration::ZERO)
        }
        ("/sign-in", Some(form), _) => match gate.holder(form.get("token")) {
            Ok(caller) => with_cookie(redirect(next), head, ticket(gate, &caller.name), LIFE),
            Err(_) => document(StatusCode::UNAUTHORIZED, chrome.bare("Sign in", page(true))),
        },
        ("/sign-in", None, None) => document(StatusCode::OK, chrome.bare("Sign in", page(false))),
        ("/sign-in", None, Some(_)) => redirect(next),
        (.., Some(caller)) => return Ok(caller),
        (_, Some(_), None) => {
            let ended = Status::new(
                Code::Unauthenticated,
                "your session has ended, or your token was replaced",
            );
            document(StatusCode::UNAUTHORIZED, chrome.error(ended))
        }
        (.., None) => {
            let wanted = head.uri.path_and_query().map(|it| it.as_str()).filter(|it| *it != "/");
            redirect(&Address::of("sign-in").with("next", wanted.unwrap_or_default()).to_string())
        }
    }))
}

fn ticket(gate: &Gate, name: &str) -> String {
    let claim =
        format!("{}.{}", BASE64.encode(name), Timestamp::now().as_second() + LIFE.whole_seconds());
    let tag = gate.key_of(name).map(|key| BASE64.encode(hmac::sign(&key, claim.as_bytes())));
    format!("{claim}.{}", tag.unwrap_or_default())
}

fn signed_in(gate: &Gate, headers: &HeaderMap) -> Option<Arc<Caller>> {
    let ticket = cookie(headers, NAME)?;
    let (claim, tag) = ticket.rsplit_once('.')?;
    let (name, expiry) = claim.split_once('.')?;
    let name = String::from_utf8(BASE64.decode(name).ok()?).ok()?;
    hmac::verify(&gate.key_of(&name)?, claim.as_bytes(), &BASE64.decode(tag).ok()?).ok()?;
    gate.caller(&name)
        .filter(|_| expiry.parse().is_ok_and(|end: i64| end > Timestamp::now().as_second()))
}

fn with_cookie(mut response: Response, head: &Parts, value: String, life: Duration) -> Response {
    // The origin tells of TLS even where a proxy ends it.
    let is_secure =
        header(&head.headers, ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    let cookie = Cookie::build((NAME, value)).path("/").http_only(true).same_site(SameSite::Lax);
    let line = cookie.secure(is_secure).max_age(life).to_string();
    response.headers_mut().extend(line.parse().ok().map(|line| (SET_COOKIE, line)));
    response
}

fn page(was_wrong: bool) -> Markup {
    html! {
        form.card.sign-in method="post" {
            (icons::logo())
            h1 { "Sign in to Tributary" }
            // For password managers, which file a secret under a name.
            input name="account" value="tributary" autocomplete="username" hidden;
            .field {
                label for="token" { "Token" }
                input #token name="token" type="password" required autofocus autocomplete="current-password"
                    aria-invalid=[was_wrong.then_some("true")] aria-describedby="token-note";
                @if was_wrong {
                    p.error #token-note role="alert" { "That is no principal's token. It may have been replaced." }
                } @else {
                    p.hint #token-note { "The one that you use for the API. Whoever runs this catalog can give you one." }
                }
            }
            button.primary { "Sign in" }
        }
    }
}
