//! Signing in and out, and refusing the forms of other sites.

use std::sync::Arc;

use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use hyper::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode};
use maud::{Markup, html};
use tributary_service::{Daemon, ErrorKind, SESSION_LIFE, Service};

use super::{Address, Chrome, Fields, Response, document, icons, redirect};
use crate::http::{self, Code, Result, Status};

const NAME: &str = "tributary-session";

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

/// What becomes of a visitor.
pub(super) enum Admission {
    /// They get their page.
    Admitted(Service),
    /// They get this in its place.
    Diverted(Response),
}

pub(super) fn admit(
    daemon: &Arc<Daemon>,
    head: &Parts,
    form: Option<&Fields>,
    chrome: &Chrome,
) -> Result<Admission> {
    let session = cookie(&head.headers, NAME).unwrap_or_default();
    let known = match http::admit(daemon, &head.headers) {
        Ok(service) => Some(service),
        Err(_) => daemon.admit_session(&session)?,
    };
    let query = Fields::parse(head.uri.query().unwrap_or_default().as_bytes());
    // Browsers take `//host` and `/\host` for other sites, and pass over tabs.
    let is_local =
        |to: &&str| to.starts_with('/') && !to.starts_with("//") && !to.contains(['\\', '\t']);
    let next = query.given("next").filter(is_local).unwrap_or("/");
    Ok(Admission::Diverted(match (head.uri.path(), form, known) {
        ("/sign-out", Some(_), _) => {
            daemon.sign_out(&session)?;
            with_cookie(redirect("/"), head, String::new(), Duration::ZERO)
        }
        ("/sign-in", Some(form), _) => match daemon.sign_in(form.get("token"), &session) {
            Ok(cookie) => {
                let life = Duration::seconds(SESSION_LIFE.as_secs().cast_signed());
                with_cookie(redirect(next), head, cookie, life)
            }
            Err(error) if error.kind() == ErrorKind::Unauthenticated => {
                document(StatusCode::UNAUTHORIZED, chrome.bare("Sign in", page(true)))
            }
            Err(error) => return Err(error.into()),
        },
        ("/sign-in", None, None) => document(StatusCode::OK, chrome.bare("Sign in", page(false))),
        ("/sign-in", None, Some(_)) => redirect(next),
        (.., Some(service)) => return Ok(Admission::Admitted(service)),
        (_, Some(_), None) => {
            let why = "your session has ended, or your token was replaced";
            return Err(Status::new(Code::Unauthenticated, why));
        }
        (.., None) => {
            let wanted = head.uri.path_and_query().map(|it| it.as_str()).filter(|it| *it != "/");
            redirect(&Address::of("sign-in").with("next", wanted.unwrap_or_default()).to_string())
        }
    }))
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
