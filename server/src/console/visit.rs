//! One request for a page.

use std::collections::BTreeMap;

use hyper::HeaderMap;
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use tributary_service::Service;

use super::Address;
use crate::http::{Code, Result, Status};

/// A later page than this is taken for it.
const LAST_PAGE: u32 = 100_000;

/// The parameters of an address, or the fields of a form.
#[derive(Clone, Default)]
pub(super) struct Fields(pub(super) BTreeMap<String, Vec<String>>);

impl Fields {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        let mut fields = Self::default();
        for (name, value) in url::form_urlencoded::parse(encoded) {
            // A browser sends each line's end as CRLF.
            fields.0.entry(name.into()).or_default().push(value.replace("\r\n", "\n"));
        }
        fields
    }

    pub(super) fn all(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn given(&self, name: &str) -> Option<&str> {
        self.all(name).last().map(String::as_str)
    }

    /// Empty, if it is not there.
    pub(super) fn get(&self, name: &str) -> &str {
        self.given(name).unwrap_or_default()
    }
}

/// A text as it comes back from a form in which nobody touched it. HTML has one kind of line end, and no NUL.
pub(super) fn as_sent(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}")
}

#[derive(Clone)]
pub(super) struct Visit {
    /// As the visitor may use it.
    pub(super) service: Service,
    /// The decoded path, without the first slash.
    pub(super) path: String,
    pub(super) headers: HeaderMap,
    pub(super) query: Fields,
    /// Empty, unless it was posted.
    pub(super) form: Fields,
    /// Why what the form asked for was not done.
    pub(super) refusal: Option<Status>,
}

impl Visit {
    pub(super) fn new(service: Service, head: Parts, form: Fields) -> Result<Self> {
        let path = percent_decode_str(head.uri.path().trim_start_matches('/')).decode_utf8();
        Ok(Self {
            service,
            path: path.map_err(|_| Status::invalid("the path is not UTF-8"))?.into_owned(),
            query: Fields::parse(head.uri.query().unwrap_or_default().as_bytes()),
            headers: head.headers,
            form,
            refusal: None,
        })
    }

    /// Its own address.
    pub(super) fn here(&self) -> Address {
        Address::new(&self.path, self.query.clone()).without("done")
    }

    /// The button that was pressed.
    pub(super) fn action(&self) -> &str {
        self.form.get("do")
    }

    pub(super) fn unknown_action(&self) -> Status {
        Status::invalid("this page has no such action")
    }

    /// The page of a long list, from 1.
    pub(super) fn page(&self) -> u32 {
        self.query.get("page").parse().unwrap_or(1).clamp(1, LAST_PAGE)
    }

    /// Refuses a form that was opened on another version of what it edits.
    pub(super) fn check_version(&self, current: &str) -> Result<()> {
        let advice = match self.action() {
            "delete" => "delete it again if it should still go",
            "remove" => "remove it again if it should still go",
            _ => "save again to replace it",
        };
        let why = format!("this has changed since you opened the form; {advice}");
        if self.is_on_version(current) { Ok(()) } else { Err(Status::new(Code::Aborted, why)) }
    }

    pub(super) fn is_on_version(&self, current: &str) -> bool {
        self.form.get("version") == current
    }

    /// Whether the form was refused because what it edits has changed.
    pub(super) fn has_conflict(&self) -> bool {
        self.refusal.as_ref().is_some_and(|status| status.code == Code::Aborted)
    }

    /// The version that a form is to send: the one that it was opened on, until it has warned of a later.
    pub(super) fn version(&self, current: String) -> String {
        self.form.given("version").filter(|_| !self.has_conflict()).map_or(current, Into::into)
    }

    /// What a form says in a field, unless that is only the stored text as a browser sends it back.
    pub(super) fn changed(&self, field: &str, stored: &str) -> Option<&str> {
        self.form.given(field).filter(|sent| as_sent(sent) != as_sent(stored))
    }

    /// What was typed into a field of a form that came back, or else what it starts with.
    pub(super) fn typed<'a>(&'a self, field: &str, initial: &'a str) -> &'a str {
        self.form.given(field).unwrap_or(initial)
    }
}
