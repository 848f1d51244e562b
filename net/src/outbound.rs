//! The one check of where a connection may go.

use std::net::IpAddr;
use std::str::FromStr;

use url::Url;

use crate::error::Error;

/// An item of `allow_hosts`: `host`, `host:port` or `*.example.com`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostPattern {
    /// For `*.example.com`, it is `.example.com`.
    host: String,
    /// `None` admits any port.
    port: Option<u16>,
}

impl FromStr for HostPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let domain = text.strip_prefix("*.");
        let (host, port) =
            host_and_port(domain.unwrap_or(text)).ok_or("expected HOST, HOST:PORT or *.DOMAIN")?;
        let host = if domain.is_some() { format!(".{host}") } else { host };
        Ok(Self { host, port })
    }
}

impl HostPattern {
    /// Whether it names a URL's host and port.
    pub fn admits(&self, url: &Url) -> bool {
        let port = url.port_or_known_default().unwrap_or_default();
        self.matches(host_of(url), port)
    }

    fn matches(&self, host: &str, port: u16) -> bool {
        let is_in_domain = self.host.starts_with('.') && host.ends_with(&self.host);
        (host == self.host || is_in_domain) && self.port.is_none_or(|only| only == port)
    }
}

/// Reads `host` or `host:port`, with the host in the one spelling that checks compare.
pub fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (text, None),
    };
    let host = url::Host::parse(host).ok().filter(|_| !host.contains('*'))?;
    Some((without_brackets(&host.to_string()).into(), port))
}

/// A URL's host, in the one spelling that checks compare.
pub(crate) fn host_of(url: &Url) -> &str {
    without_brackets(url.host_str().unwrap_or_default())
}

/// In a URL, an IPv6 address has brackets round it.
fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// Where a connection goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// To the source itself, which alone gets its credentials.
    Own,
    /// To one of `allow_hosts`.
    Allowed,
}

/// Denies a connection unless it goes to the source's own host or to one that is allowed.
pub fn check(
    is_own: bool,
    host: &str,
    port: u16,
    allowed: &[HostPattern],
) -> Result<Destination, Error> {
    if is_own {
        Ok(Destination::Own)
    } else if allowed.iter().any(|pattern| pattern.matches(host, port)) {
        Ok(Destination::Allowed)
    } else {
        Err(Error::Denied(format!(
            "a connection to {host}:{port} is denied: it is neither the source's own nor in its `allow_hosts`"
        )))
    }
}

/// Whether a host is this machine.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_admits_what_it_names_and_no_look_alike() {
        for (pattern, host, port, admitted) in [
            ("Files.example.com", "files.example.com", 8443, true),
            ("files.example.com:443", "files.example.com", 8443, false),
            ("example.com", "files.example.com", 443, false),
            ("*.example.com", "a.b.example.com", 443, true),
            ("*.example.com", "notexample.com", 443, false),
            ("*.example.com", "example.com.example.org", 443, false),
            ("[::1]:80", "::1", 80, true),
        ] {
            assert_eq!(
                check(false, host, port, &[pattern.parse().unwrap()]).is_ok(),
                admitted,
                "{pattern} {host}"
            );
        }
        for pattern in ["*", "", "https://example.com", "example.com/path", "a:b"] {
            assert!(pattern.parse::<HostPattern>().is_err(), "{pattern}");
        }
    }
}
