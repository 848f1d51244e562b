//! The web console: pages that are rendered here, and forms that call the catalog as its API does.

mod address;
mod aspects;
mod assets;
mod entry;
mod frame;
mod glossary;
mod graph;
mod history;
mod icons;
mod insights;
mod lineage;
mod names;
mod prose;
mod search;
mod sign_in;
mod sources;
mod sql;
mod tree;
mod types;
mod visit;
mod widgets;

use hyper::body::Bytes;
use hyper::header::{
    CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderValue, LOCATION, REFERRER_POLICY,
};
use hyper::{Method, StatusCode};
use maud::Markup;
use tributary_catalog::Found;
use tributary_model::{ColumnPath, GlossaryName};

use crate::http::{Code, PageAnswer, PageRequest, Result, Status};
use address::Address;
use frame::{Chrome, Page};
use sign_in::Admission;
use visit::{Fields, Visit};

/// No inline script or style, nothing from elsewhere, no frames, and no text turned into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

type Response = hyper::Response<Bytes>;

pub(crate) fn answer(request: PageRequest<'_>) -> PageAnswer {
    let mut chrome = Chrome::of(&request.head);
    let mut response = respond(request, &mut chrome).unwrap_or_else(|status| {
        document(status_code(status.code), chrome.error(status.discreet()))
    });
    response.headers_mut().extend([
        (CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
        (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    ]);
    PageAnswer { response, user: chrome.user }
}

fn respond(request: PageRequest<'_>, chrome: &mut Chrome) -> Result<Response> {
    let PageRequest { daemon, head, body, write_deadline } = request;
    let form = match head.method {
        Method::GET | Method::HEAD => None,
        Method::POST => sign_in::check_origin(&head.headers).map(|()| Some(Fields::parse(body)))?,
        _ => return Err(Status::new(Code::WrongMethod, "a page takes GET and POST")),
    };
    chrome.keep_typed(form.as_ref());
    if let Some(asset) = assets::find(head.uri.path()) {
        return Ok(asset);
    }
    let service = match sign_in::admit(daemon, &head, form.as_ref(), chrome)? {
        Admission::Admitted(service) => service.with_deadline(Some(write_deadline)),
        Admission::Diverted(instead) => return Ok(instead),
    };
    chrome.user = service.principal().map(Into::into);
    let is_posted = form.is_some();
    let mut visit = Visit::new(service, head, form.unwrap_or_default())?;
    if visit.path == tree::PATH {
        return Ok(document(StatusCode::OK, tree::branch(&visit)?));
    }
    let route = Route::of(&visit.path)?;
    let mut code = StatusCode::OK;
    match is_posted.then(|| route.act(&visit)) {
        Some(Ok(Some(next))) => {
            let mut response = redirect(&next.to_string());
            // A script is told where to go. If it followed a redirect, it would lose the fragment.
            if visit.headers.contains_key("x-requested-with") {
                *response.status_mut() = StatusCode::NO_CONTENT;
            }
            return Ok(response);
        }
        Some(Err(status)) => {
            // A form that comes back with its mistakes is a page like any other.
            if matches!(
                status.code,
                Code::PermissionDenied
                    | Code::Internal
                    | Code::ResourceExhausted
                    | Code::DeadlineExceeded
            ) {
                code = status_code(status.code);
            }
            visit.refusal = Some(status.discreet());
        }
        Some(Ok(None)) | None => {}
    }
    Ok(document(code, chrome.around(route.show(&visit)?, &visit)))
}

/// What a path names. A resource's path is its name in the API.
enum Route {
    Search,
    Catalog(Found),
    Glossaries,
    GlossaryPart(GlossaryName),
    Types,
    Type,
    Sources,
    Source,
    Run,
}

impl Route {
    fn of(path: &str) -> Result<Self> {
        if let Some(name) = GlossaryName::parse(path) {
            return Ok(Self::GlossaryPart(name));
        }
        Ok(match path.splitn(8, '/').collect::<Vec<_>>()[..] {
            [""] => Self::Search,
            ["glossary"] => Self::Glossaries,
            ["types"] => Self::Types,
            ["sources"] => Self::Sources,
            ["projects", _, "locations", _, collection, _, ref rest @ ..] => {
                match (collection, rest) {
                    ("entryGroups", []) => Self::Catalog(Found::Group(path.parse()?)),
                    ("entryGroups", _) => {
                        Self::Catalog(Found::Entry(path.parse()?, ColumnPath::default()))
                    }
                    ("aspectTypes" | "entryTypes" | "entryLinkTypes", []) => Self::Type,
                    ("sources", []) => Self::Source,
                    ("sources", ["runs", _]) => Self::Run,
                    _ => return Err(no_page()),
                }
            }
            _ => return Err(no_page()),
        })
    }

    fn show(&self, visit: &Visit) -> Result<Page> {
        match self {
            Self::Search => search::page(visit),
            Self::Catalog(Found::Group(name)) => entry::group_page(visit, name),
            Self::Catalog(Found::Entry(name, _)) => entry::page(visit, name),
            Self::Glossaries => glossary::list(visit),
            Self::GlossaryPart(name) => entry::page(visit, &name.entry()),
            Self::Types => types::list(visit),
            Self::Type => types::page(visit),
            Self::Sources => sources::list(visit),
            Self::Source => sources::page(visit),
            Self::Run => sources::run::page(visit),
        }
    }

    /// Does what a form asks, and says where to go next, unless the form is to be shown again.
    fn act(&self, visit: &Visit) -> Result<Option<Address>> {
        match self {
            Self::Catalog(Found::Group(_)) => graph::judge(visit).map(Some),
            Self::Catalog(Found::Entry(name, _)) => entry::act(visit, name),
            Self::GlossaryPart(name) => entry::act(visit, &name.entry()),
            Self::Glossaries => glossary::act(visit, None).map(Some),
            Self::Sources | Self::Source | Self::Run => sources::act(visit).map(Some),
            Self::Search | Self::Types | Self::Type => Err(visit.unknown_action()),
        }
    }
}

fn no_page() -> Status {
    Status::new(Code::NotFound, "no page has this address; the API is under /v1/")
}

fn status_code(code: Code) -> StatusCode {
    StatusCode::from_u16(code.parts().0).unwrap_or_default()
}

fn document(code: StatusCode, markup: Markup) -> Response {
    let mut response = Response::new(markup.into_string().into());
    *response.status_mut() = code;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    response
}

fn redirect(to: &str) -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::SEE_OTHER;
    response.headers_mut().insert(LOCATION, to.parse().unwrap_or(HeaderValue::from_static("/")));
    response
}
