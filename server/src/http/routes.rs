//! The table of routes. A handler's types give its request's grammar and its place in OpenAPI.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use hyper::{HeaderMap, Method};
use percent_encoding::percent_decode_str;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tributary_model::read_json;
use tributary_service::{Daemon, Service};

use super::fields::Fields;
use super::shape::Shapes;
use super::{Code, Outlet, Result, Status};
use crate::http::names::{ResourcePath, with_system_project};

/// One request, as its handler sees it.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) daemon: Arc<Daemon>,
    /// As the caller may use it.
    pub(crate) service: Service,
    /// The path after `/v1/`, decoded, and without its `:verb`.
    pub(crate) name: String,
    /// The parameters, in their usual spelling.
    pub(crate) query: Value,
    pub(crate) headers: HeaderMap,
}

impl Call {
    pub(crate) fn path(&self) -> ResourcePath<'_> {
        ResourcePath(&self.name)
    }
}

pub(crate) enum Reply {
    Json(Vec<u8>),
    /// Runs on a thread of its own, for as long as it takes.
    Stream(Streamed, Box<dyn FnOnce(Outlet) + Send>),
}

/// What a reply that streams is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Streamed {
    Frames,
    /// Server-sent events. They have no end, so they do not count among the requests.
    Events,
}

impl Streamed {
    pub(super) fn media_type(self) -> &'static str {
        match self {
            Self::Frames => "application/octet-stream",
            Self::Events => "text/event-stream",
        }
    }

    /// As OpenAPI describes it.
    pub(crate) fn content(self) -> Value {
        json!({ self.media_type(): {} })
    }
}

/// No parameters, no body, or an empty reply.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Empty")]
pub(crate) struct NoBody {}

/// JSON in the shape of a `T`, which may lack any field.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(crate) struct Shaped<T>(pub(crate) Value, #[serde(skip)] PhantomData<fn() -> T>);

impl<T> From<Value> for Shaped<T> {
    fn from(value: Value) -> Self {
        Self(value, PhantomData)
    }
}

impl<T> Shaped<T> {
    /// Reads it under a name, which is the path's to give.
    pub(crate) fn named<U: DeserializeOwned>(mut self, name: &impl ToString) -> Result<U> {
        self.0["name"] = name.to_string().into();
        Ok(read_json(&self.0.to_string())?)
    }
}

impl<T: JsonSchema> JsonSchema for Shaped<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

type Handler = Box<dyn Fn(&Call, Value) -> Result<Reply> + Send + Sync>;

pub(super) struct Route {
    pub(super) id: &'static str,
    pub(super) method: Method,
    /// `{name}` is any one segment, and `{entry}` all that is left.
    pub(super) segments: Vec<String>,
    pub(super) verb: Option<String>,
    pub(super) query: Value,
    pub(super) body: Option<Value>,
    /// Its media type and its schema.
    pub(super) reply: Value,
    handler: Handler,
}

/// The table, as it is filled.
pub(crate) struct Routes {
    all: Vec<Route>,
    generator: SchemaGenerator,
}

pub(crate) struct Table {
    pub(super) all: Vec<Route>,
    pub(super) shapes: Shapes,
}

impl Routes {
    pub(crate) fn table(fill: impl FnOnce(&mut Self)) -> Table {
        let settings = SchemaSettings::draft2020_12()
            .for_serialize()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        let mut routes = Self { all: Vec::new(), generator: settings.into_generator() };
        fill(&mut routes);
        Table { all: routes.all, shapes: Shapes(routes.generator.take_definitions(true)) }
    }

    /// `line` is a method and a path under `/v1/`, where `L` stands for a location and `G` for a group.
    pub(crate) fn add<Q, B, R>(
        &mut self,
        id: &'static str,
        line: &str,
        handle: impl Fn(&Call, Q, B) -> Result<R> + Send + Sync + 'static,
    ) where
        Q: DeserializeOwned + JsonSchema,
        B: DeserializeOwned + JsonSchema,
        R: Serialize + JsonSchema,
    {
        let reply = self.generator.subschema_for::<R>().to_value();
        self.add_any(
            id,
            line,
            json!({ "application/json": { "schema": reply } }),
            move |call, query, body| {
                serde_json::to_vec(&handle(call, query, body)?)
                    .map(Reply::Json)
                    .map_err(|error| Status::new(Code::Internal, error.to_string()))
            },
        );
    }

    pub(crate) fn add_any<Q, B>(
        &mut self,
        id: &'static str,
        line: &str,
        reply: Value,
        handle: impl Fn(&Call, Q, B) -> Result<Reply> + Send + Sync + 'static,
    ) where
        Q: DeserializeOwned + JsonSchema,
        B: DeserializeOwned + JsonSchema,
    {
        let line = line.replacen(" G", " L/entryGroups/{entryGroup}", 1).replacen(
            " L",
            " projects/{project}/locations/{location}",
            1,
        );
        let (method, path) = line.split_once(' ').expect("a route is a method and a path");
        let (path, verb) =
            path.split_once(':').map_or((path, None), |(path, verb)| (path, Some(verb.into())));
        self.all.push(Route {
            id,
            method: method.parse().expect("a route starts with a method"),
            segments: path.split('/').map(Into::into).collect(),
            verb,
            query: Q::json_schema(&mut self.generator).to_value(),
            body: (B::schema_name() != NoBody::schema_name())
                .then(|| self.generator.subschema_for::<B>().to_value()),
            reply,
            handler: Box::new(move |call, body| {
                handle(call, read_json(&call.query.to_string())?, read_json(&body.to_string())?)
            }),
        });
    }
}

impl Table {
    /// The place of a request's route, and the name in its path.
    pub(super) fn find(&self, method: &Method, path: &str) -> Result<(usize, String)> {
        let segments: Vec<&str> =
            path.strip_prefix("/v1/").unwrap_or_default().split('/').collect();
        let mut methods = Vec::new();
        for (at, route) in self.all.iter().enumerate().filter(|(_, route)| route.fits(&segments)) {
            if route.method != method {
                methods.push(route.method.as_str());
                continue;
            }
            let raw = &path
                ["/v1/".len()..path.len() - route.verb.as_ref().map_or(0, |verb| verb.len() + 1)];
            let name = percent_decode_str(raw)
                .decode_utf8()
                .map_err(|_| Status::invalid("the path is not UTF-8"))?;
            return Ok((at, with_system_project(&name)));
        }
        Err(match &methods[..] {
            [] => Status::new(
                Code::NotFound,
                "no method of the API has this path; /openapi.json lists them",
            ),
            _ => Status::new(Code::WrongMethod, format!("this path takes {}", methods.join(", "))),
        })
    }

    pub(super) fn run(
        &self,
        route: usize,
        mut call: Call,
        query: &str,
        body: &[u8],
    ) -> Result<Reply> {
        let route = &self.all[route];
        let mut body = match body.trim_ascii() {
            [] => Map::new(),
            json => {
                serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
                    .map_err(|error| {
                        Status::invalid(format!("the body is not a JSON object: {error}"))
                    })?
            }
        };
        let mut parameters = self.shapes.parameters(&route.query, query)?;
        // Google's recipes send the parameters of a POST either way.
        if route.body.is_none() {
            parameters.append(&mut body);
        }
        call.query = self.shapes.conform(&route.query, parameters.into())?;
        let body = match &route.body {
            Some(schema) => self.shapes.conform(schema, body.into())?,
            None => body.into(),
        };
        let fields = Fields::in_query(query)?;
        let reply = self.shapes.resolve(&route.reply["application/json"]["schema"]);
        if let (Some(fields), Some(known)) = (&fields, reply["properties"].as_object()) {
            fields.check(known)?;
        }
        match ((route.handler)(&call, body)?, fields) {
            (Reply::Json(whole), Some(fields)) => fields
                .select(&whole)
                .map(Reply::Json)
                .map_err(|error| Status::new(Code::Internal, error.to_string())),
            (reply, _) => Ok(reply),
        }
    }
}

impl Route {
    fn fits(&self, segments: &[&str]) -> bool {
        let last = self.segments.len() - 1;
        let takes_rest = self.segments[last] == "{entry}";
        if segments.len() <= last || segments.len() > last + 1 && !takes_rest {
            return false;
        }
        self.segments.iter().zip(segments).enumerate().all(|(at, (wanted, given))| {
            let (given, verb) = match given.split_once(':') {
                _ if at == last && takes_rest => {
                    return segments.len() > last + 1 || !given.is_empty();
                }
                Some((given, verb)) => (given, Some(verb)),
                None => (*given, None),
            };
            let is_one =
                || !given.is_empty() && !percent_decode_str(given).any(|byte| byte == b'/');
            verb == self.verb.as_deref().filter(|_| at == last)
                && if wanted.starts_with('{') { is_one() } else { wanted == given }
        })
    }
}
