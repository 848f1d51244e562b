//! What a request's headers say of its sender.

use std::net::IpAddr;
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;
use tributary_service::{Daemon, Service};

use super::status::{Code, Result, Status};

/// The service, as the sender of a request may use it.
pub(crate) fn admit(daemon: &Arc<Daemon>, headers: &HeaderMap) -> Result<Service> {
    check_site(daemon, headers)?;
    Ok(daemon.admit(bearer_token(headers))?)
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

/// With no principals, any page in a browser on this machine could call. These headers give it away.
pub(super) fn check_site(daemon: &Daemon, headers: &HeaderMap) -> Result<()> {
    if daemon.has_principals() {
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
