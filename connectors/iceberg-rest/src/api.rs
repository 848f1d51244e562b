//! The catalog's routes, as its configuration handshake settles them, and its errors.

use tributary_sdk::http::{Request, Response, Service, encode};
use tributary_sdk::{Error, ErrorKind, Result, log};

use crate::Options;
use crate::json::Object;

/// What a namespace holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Collection {
    Namespaces,
    Tables,
    Views,
}

impl Collection {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Namespaces => "namespaces",
            Self::Tables => "tables",
            Self::Views => "views",
        }
    }

    pub(crate) fn entry_type(self) -> &'static str {
        self.path().trim_end_matches('s')
    }
}

pub(crate) struct Api {
    pub(crate) service: Service,
    /// The warehouse or the prefix: what tells this catalog from others on its host.
    pub(crate) catalog: String,
    /// Up to and with the prefix.
    root: String,
    /// Encoded.
    separator: String,
    page_size: Option<u32>,
    /// The GET routes that the server advertises, if it does.
    routes: Option<Vec<String>>,
}

impl Api {
    pub(crate) fn connect(options: &Options) -> Result<Self> {
        let service = Service::granted()?;
        let query = options
            .warehouse
            .as_deref()
            .map(|warehouse| format!("?warehouse={}", encode(warehouse)))
            .unwrap_or_default();
        let response = get(format!("{}/v1/config{query}", service.url)).send()?;
        let config = body(&response).map_err(|error| {
            let advice = if matches!(response.status, 200 | 400 | 404) {
                "; check `url`, which ends before /v1, and `options.warehouse`"
            } else {
                ""
            };
            Error::new(error.kind(), format!("{}/v1/config: {error}{advice}", service.url))
        })?;
        let (defaults, overrides): (Object<'_>, Object<'_>) =
            (config.or_default("defaults"), config.or_default("overrides"));
        let setting = |key: &str, own: Option<&String>| {
            overrides.get::<String>(key).or(own.cloned()).or_else(|| defaults.get(key))
        };
        // As given: it may hold slashes, and be encoded already.
        let prefix = setting("prefix", options.prefix.as_ref())
            .unwrap_or_default()
            .trim_matches('/')
            .to_owned();
        let root = format!("{}/v1/{prefix}", base(&service.url, overrides.get("uri")));
        let routes: Vec<String> = config.or_default("endpoints");
        Ok(Self {
            catalog: options.warehouse.clone().unwrap_or(prefix),
            root: root.trim_end_matches('/').into(),
            separator: setting("namespace-separator", None)
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "%1F".into()),
            page_size: options.page_size,
            routes: (!routes.is_empty()).then(|| {
                routes
                    .iter()
                    .filter_map(|route| route.strip_prefix("GET "))
                    .map(Into::into)
                    .collect()
            }),
            service,
        })
    }

    /// Whether the server says that it has a route that ends so, if it says.
    pub(crate) fn advertises(&self, ending: &str) -> Option<bool> {
        self.routes.as_ref().map(|routes| routes.iter().any(|route| route.ends_with(ending)))
    }

    /// An empty token asks for the first page.
    pub(crate) fn list(
        &self,
        namespace: &[String],
        collection: Collection,
        token: &str,
    ) -> Request {
        let route = match collection {
            Collection::Namespaces if namespace.is_empty() => "namespaces?".into(),
            Collection::Namespaces => format!("namespaces?parent={}&", self.joined(namespace)),
            _ => format!("namespaces/{}/{}?", self.joined(namespace), collection.path()),
        };
        let size = self.page_size.map(|size| format!("&pageSize={size}")).unwrap_or_default();
        get(format!("{}/{route}pageToken={}{size}", self.root, encode(token)))
    }

    pub(crate) fn namespace(&self, namespace: &[String]) -> Request {
        get(format!("{}/namespaces/{}", self.root, self.joined(namespace)))
    }

    /// With `refs_only`, a table comes without its history, which may run to megabytes.
    pub(crate) fn load(
        &self,
        namespace: &[String],
        collection: Collection,
        name: &str,
        refs_only: bool,
    ) -> Request {
        let query = if refs_only { "?snapshots=refs" } else { "" };
        get(format!(
            "{}/namespaces/{}/{}/{}{query}",
            self.root,
            self.joined(namespace),
            collection.path(),
            encode(name)
        ))
    }

    fn joined(&self, namespace: &[String]) -> String {
        namespace.iter().map(|level| encode(level)).collect::<Vec<_>>().join(&self.separator)
    }
}

fn get(url: String) -> Request {
    Request::get(url).header("accept", "application/json")
}

/// The server may move its client to another path. It may not move it to another origin, which
/// would get no credentials, and is often a name that only its own network knows.
fn base(configured: &str, overridden: Option<String>) -> String {
    let origin = |url: &str| url.split('/').take(3).collect::<Vec<_>>().join("/").to_lowercase();
    match overridden {
        Some(url) if origin(&url) == origin(configured) => url.trim_end_matches('/').into(),
        Some(url) => {
            log::info(&format!(
                "the server calls itself {}; staying with the source's `url`",
                origin(&url)
            ));
            configured.into()
        }
        None => configured.into(),
    }
}

/// The type of an error from one of AWS's gateways.
fn aws_error_type(response: &Response) -> Option<&str> {
    response.header("x-amzn-errortype").and_then(|text| text.split(':').next())
}

/// Whether this is a 404 that says nothing of what the catalog holds, such as a proxy's.
pub(crate) fn is_foreign_404(response: &Response) -> bool {
    if response.status != 404 {
        return false;
    }
    let object = Object::parse(&response.body).unwrap_or_default();
    // Some catalogs leave the error's `type` out, or have their own names for it.
    let is_catalogs = object.get::<Object<'_>>("error").is_some()
        || object.get::<String>("type").is_some_and(|name| name.starts_with("NoSuch"))
        || aws_error_type(response).is_some_and(|name| name != "UnknownOperationException");
    !is_catalogs
}

/// The object that a successful response holds, or what went wrong.
pub(crate) fn body(response: &Response) -> Result<Object<'_>> {
    let object = Object::parse(&response.body);
    let error: Option<Object<'_>> = object.as_ref().and_then(|object| object.get("error"));
    let kind = match response.status {
        200 if error.is_none() => {
            return object.filter(|object| object.raw("error").is_none()).ok_or_else(|| {
                Error::new(ErrorKind::Other, "the reply is not the JSON of an Iceberg catalog")
            });
        }
        403 => ErrorKind::Denied,
        404 => ErrorKind::NotFound,
        400 | 405 | 406 | 501 => ErrorKind::Unsupported,
        429 | 500.. => ErrorKind::Retryable,
        _ => ErrorKind::Other,
    };
    // AWS's gateways put the type in a header, and the message at the top of the body.
    let error = error.or(object).unwrap_or_default();
    let error_type = error.get::<String>("type").or(aws_error_type(response).map(Into::into));
    let message = error.get::<String>("message").or_else(|| error.get("Message"));
    let said: String = error_type.iter().chain(&message).map(|text| format!(": {text}")).collect();
    Err(Error::new(
        kind,
        format!("status {}{}", response.status, said.chars().take(500).collect::<String>()),
    ))
}
