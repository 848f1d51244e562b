//! Groups and the three kinds of type, which have the same five methods.

use heck::ToLowerCamelCase;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use tributary_catalog::{DatedDefinition, Origin};
use tributary_model::{
    AspectType, Definition, EntryGroup, EntryType, GroupName, LinkType, TypeName, read_json,
};
use tributary_service::Service;

use super::lists::{List, ListQuery, Listed};
use super::mask::{DeleteQuery, Mask, UpdateQuery};
use super::operations::Operation;
use super::wire::{At, Payload, uid};
use crate::http::names::required;
use crate::http::{Call, NoBody, Result, Routes, Shaped, Status};

/// A kind of definition.
trait Kind: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    /// Of its methods: create, list, get, update and delete.
    const METHODS: [&str; 5];
    const COLLECTION: &str;
    /// The fields of its own that an update may name, and those of them that Google's lacks.
    const FIELDS: (&[&str], &[&str]);
    /// The parameters of its creation.
    type CreateQuery: DeserializeOwned + JsonSchema + Into<(String, bool)>;

    fn into_definition(self) -> Definition;
    fn of(definition: Definition) -> Option<Self>;

    fn message() -> &'static str {
        &Self::METHODS[2]["Get".len()..]
    }
}

macro_rules! kind {
    ($kind:ty, $name:ident, $collection:literal, $query:ident { $id:ident }, $fields:expr) => {
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", default)]
        struct $query {
            /// Its id.
            $id: String,
            /// Check the request in full, and change nothing.
            validate_only: bool,
        }

        impl From<$query> for (String, bool) {
            fn from(query: $query) -> Self {
                (query.$id, query.validate_only)
            }
        }

        impl Kind for $kind {
            const METHODS: [&str; 5] = [
                concat!("Create", stringify!($name)),
                concat!("List", stringify!($name), "s"),
                concat!("Get", stringify!($name)),
                concat!("Update", stringify!($name)),
                concat!("Delete", stringify!($name)),
            ];
            const COLLECTION: &str = $collection;
            const FIELDS: (&[&str], &[&str]) = $fields;
            type CreateQuery = $query;

            fn into_definition(self) -> Definition {
                Definition::$name(self.into())
            }

            fn of(definition: Definition) -> Option<Self> {
                if let Definition::$name(one) = definition { Some(Self::clone(&one)) } else { None }
            }
        }
    };
}

kind!(EntryGroup, EntryGroup, "entryGroups", NewGroup { entry_group_id }, (&[], &[]));
kind!(
    AspectType,
    AspectType,
    "aspectTypes",
    NewAspectType { aspect_type_id },
    (&["metadataTemplate", "dataClassification"], &["volatile", "restricted", "placement"])
);
kind!(
    EntryType,
    EntryType,
    "entryTypes",
    NewEntryType { entry_type_id },
    (
        &["typeAliases", "platform", "system", "requiredAspects"],
        &["role", "restricted", "optionalAspects"]
    )
);
kind!(
    LinkType,
    EntryLinkType,
    "entryLinkTypes",
    NewLinkType { entry_link_type_id },
    (&[], &["directed", "source", "target", "toItself", "requiredAspects"])
);

pub(super) fn add(routes: &mut Routes) {
    add_kind::<EntryGroup>(routes);
    add_kind::<AspectType>(routes);
    add_kind::<EntryType>(routes);
    add_kind::<LinkType>(routes);
}

fn add_kind<T: Kind>(routes: &mut Routes) {
    let all = format!("L/{}", T::COLLECTION);
    let [creating, listing, getting, updating, deleting] = T::METHODS;
    let one = format!("{all}/{{{}}}", T::message().to_lower_camel_case());
    routes.add(creating, &format!("POST {all}"), create::<T>);
    routes.add(listing, &format!("GET {all}"), list::<T>);
    routes.add(getting, &format!("GET {one}"), |call, _: NoBody, _: NoBody| {
        Managed::<T>::of(call.service.read()?.definition(&call.name)?)
            .ok_or_else(|| Status::missing(&call.name))
    });
    routes.add(updating, &format!("PATCH {one}"), update::<T>);
    routes.add(deleting, &format!("DELETE {one}"), |call, query: DeleteQuery, _: NoBody| {
        call.service.delete_definition(&call.name, query.etag.filter(|etag| !etag.is_empty()))?;
        Operation::done(&call.service, "delete", &call.name, Payload::Empty)
    });
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{T}")]
struct Managed<T> {
    #[serde(flatten)]
    definition: T,
    uid: String,
    create_time: Option<At>,
    update_time: Option<At>,
    /// Sent with an update, it makes that fail if there has been another since.
    etag: String,
    /// What alone may change it: `PERSON`, `CONFIGURATION`, `CONNECTOR` or `SYSTEM`.
    origin: &'static str,
}

impl<T: Kind> Listed for Managed<T> {
    const FIELD: &str = T::COLLECTION;
    const FILTERS: &[&str] =
        &["name", "displayName", "description", "labels", "createTime", "updateTime", "origin"];
}

impl<T: Kind> Managed<T> {
    fn of(dated: DatedDefinition) -> Option<Self> {
        let [create_time, update_time] = [0, 1].map(|at| dated.times.map(|times| At(times[at])));
        let origin = match dated.defined.origin {
            Origin::System => "SYSTEM",
            Origin::Person => "PERSON",
            Origin::Declared => "CONFIGURATION",
            Origin::Connector(_) => "CONNECTOR",
        };
        Some(Self {
            uid: uid(&dated.defined.definition.resource(), create_time),
            etag: dated.etag(),
            definition: T::of(dated.defined.definition)?,
            create_time,
            update_time,
            origin,
        })
    }
}

fn done<T: Kind>(service: &Service, verb: &str, dated: DatedDefinition) -> Result<Operation> {
    let name = dated.defined.definition.resource();
    let mut fields = json!(Managed::<T>::of(dated));
    if T::message() == "EntryLinkType" {
        return Operation::done(service, verb, &name, Payload::Ours(fields));
    }
    fields.as_object_mut().into_iter().for_each(|fields| {
        fields.retain(|key, _| key != "origin" && !T::FIELDS.1.contains(&&**key))
    });
    Operation::done(service, verb, &name, Payload::Googles(T::message(), fields))
}

fn list<T: Kind>(call: &Call, query: ListQuery, _: NoBody) -> Result<List<Managed<T>>> {
    let all = call
        .service
        .read()?
        .dated_definitions()?
        .into_iter()
        .filter(|one| call.path().holds(&one.defined.definition.resource()));
    query.list(call, all.filter_map(Managed::of))
}

/// Takes what the catalog does not keep out of a body, and gives its etag.
fn take_etag(body: &mut Value) -> Option<String> {
    let [etag, ..] = ["etag", "uid", "createTime", "updateTime", "origin"]
        .map(|field| body.as_object_mut()?.remove(field));
    etag?.as_str().filter(|etag| !etag.is_empty()).map(Into::into)
}

fn create<T: Kind>(
    call: &Call,
    query: T::CreateQuery,
    mut body: Shaped<Managed<T>>,
) -> Result<Operation> {
    let (id, validate_only) = query.into();
    let id = required(&format!("{}Id", T::message().to_lower_camel_case()), &id)?;
    if T::COLLECTION == "entryGroups" {
        GroupName::custom(call.path().home()?, id).map(drop)
    } else {
        TypeName::custom(&call.path().home()?, id).map(drop)
    }?;
    take_etag(&mut body.0);
    // As in a configuration.
    if T::FIELDS.1.contains(&"directed") && body.0["directed"].is_null() {
        body.0["directed"] = true.into();
    }
    let definition = body.named::<T>(&format!("{}/{id}", call.name))?.into_definition();
    let service = call.service.rehearsing(validate_only);
    done::<T>(&service, "create", service.create_definition(definition)?)
}

fn update<T: Kind>(
    call: &Call,
    query: UpdateQuery,
    mut body: Shaped<Managed<T>>,
) -> Result<Operation> {
    // A client that knows only Google's fields must not empty ours by `*`.
    let ours = T::FIELDS.1.iter().filter(|field| {
        query.update_mask.trim() != "*" || T::FIELDS.0.is_empty() || body.0.get(field).is_some()
    });
    let writable: Vec<&str> = ["displayName", "description", "labels"]
        .iter()
        .chain(T::FIELDS.0)
        .chain(ours)
        .copied()
        .collect();
    let mask = Mask::new(&query.update_mask, &writable)?;
    let etag = take_etag(&mut body.0);
    let edit = move |old: &Definition| {
        let mut fields = json!(T::of(old.clone()));
        mask.apply(&mut fields, &body.0)?;
        Ok(read_json::<T>(&fields.to_string())?.into_definition())
    };
    let service = call.service.rehearsing(query.validate_only);
    done::<T>(&service, "update", service.update_definition(&call.name, etag, edit)?)
}
