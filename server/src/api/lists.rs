//! Pages of lists. A token holds the last item's place in the order, and never a count, so no write
//! makes a later page skip or repeat an item.

use std::borrow::Cow;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use heck::ToSnakeCase;
use schemars::JsonSchema;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::filter::Filter;
use super::wire::At;
use crate::http::{Call, Result, Status};

pub(super) const LARGEST_PAGE: usize = 1000;

/// Something that is listed.
pub(super) trait Listed: Serialize + JsonSchema {
    /// The field of the reply that holds them.
    const FIELD: &'static str;
    /// What a filter may test.
    const FILTERS: &'static [&'static str];
    /// The size of a page, unless the request gives one.
    const PAGE: usize = 10;
    const LARGEST_PAGE: usize = LARGEST_PAGE;
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Page {
    /// The most that a page holds.
    pub(super) page_size: i64,
    /// The `nextPageToken` of the page before.
    page_token: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct FilterQuery {
    #[serde(flatten)]
    pub(super) page: Page,
    /// Comparisons such as `labels.team = "sales"`, with AND, OR and NOT.
    pub(super) filter: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ListQuery {
    #[serde(flatten)]
    pub(super) picked: FilterQuery,
    /// `name` or `create_time`, perhaps followed by `desc`.
    pub(super) order_by: String,
}

pub(super) struct List<T> {
    items: Vec<T>,
    next: Option<String>,
}

/// A page as it fills. `C` is an item's place.
pub(super) struct Pager<C, T> {
    pub(super) after: Option<C>,
    pub(super) size: usize,
    request: u64,
    last: Option<C>,
    list: List<T>,
}

impl Page {
    pub(super) fn pager<C: Serialize + DeserializeOwned, T: Listed>(
        &self,
        call: &Call,
    ) -> Result<Pager<C, T>> {
        let size = match usize::try_from(self.page_size)
            .map_err(|_| Status::invalid("`pageSize` is negative"))?
        {
            0 => T::PAGE,
            size => size.min(T::LARGEST_PAGE),
        };
        let others =
            call.query.as_object().into_iter().flatten().filter(|(key, value)| {
                !key.starts_with("page") && *value != "" && **value != false
            });
        let request = xxh3_64(
            json!([call.name, T::FIELD, others.collect::<std::collections::BTreeMap<_, _>>()])
                .to_string()
                .as_bytes(),
        );
        let read = || {
            serde_json::from_slice::<(u64, C)>(
                &BASE64_URL_SAFE_NO_PAD.decode(&self.page_token).ok()?,
            )
            .ok()
        };
        let after = match read() {
            _ if self.page_token.is_empty() => None,
            Some((theirs, after)) if theirs == request => Some(after),
            Some(_) => {
                return Err(Status::invalid("`pageToken` is from a request with other parameters"));
            }
            None => return Err(Status::invalid("`pageToken` is not one that this method gave")),
        };
        Ok(Pager { after, size, request, last: None, list: List { items: Vec::new(), next: None } })
    }
}

impl<C: Serialize, T> Pager<C, T> {
    pub(super) fn token(&self, after: &C) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(json!([self.request, after]).to_string())
    }

    /// Takes the next item, and says whether it wants another.
    pub(super) fn push(&mut self, place: C, item: T) -> bool {
        if self.list.items.len() == self.size {
            self.list.next = self.last.as_ref().map(|last| self.token(last));
            return false;
        }
        self.list.items.push(item);
        self.last = Some(place);
        true
    }

    pub(super) fn finish(self) -> List<T> {
        self.list
    }
}

/// An order of the items of a short list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Order {
    by_time: bool,
    descends: bool,
}

impl Order {
    pub(super) const NAME: Self = Self { by_time: false, descends: false };
    pub(super) const NEWEST: Self = Self { by_time: true, descends: true };
}

impl ListQuery {
    pub(super) fn order(&self) -> Result<Order> {
        let words: Vec<String> =
            self.order_by.split_whitespace().map(ToSnakeCase::to_snake_case).collect();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => Ok(Order::NAME),
            [field @ ("name" | "create_time"), ref rest @ ..]
                if matches!(rest, [] | ["asc" | "desc"]) =>
            {
                Ok(Order { by_time: field != "name", descends: rest == ["desc"] })
            }
            _ => Err(Status::invalid("`orderBy` is name or create_time, perhaps followed by desc")),
        }
    }

    pub(super) fn list<T: Listed>(
        &self,
        call: &Call,
        all: impl IntoIterator<Item = T>,
    ) -> Result<List<T>> {
        self.picked.list(call, self.order()?, all)
    }
}

impl FilterQuery {
    pub(super) fn filter<T: Listed>(&self) -> Result<Filter> {
        Ok(Filter::parse(&self.filter, T::FILTERS)?)
    }

    /// A page of a list that is at hand whole.
    pub(super) fn list<T: Listed>(
        &self,
        call: &Call,
        order: Order,
        all: impl IntoIterator<Item = T>,
    ) -> Result<List<T>> {
        let filter = self.filter::<T>()?;
        let mut pager = self.page.pager::<(Option<At>, String), T>(call)?;
        let placed = |item: T| {
            let fields = json!(item);
            let time = At::deserialize(&fields["createTime"]).ok().filter(|_| order.by_time);
            filter
                .passes(&fields)
                .then(|| ((time, fields["name"].as_str().unwrap_or_default().to_owned()), item))
        };
        let compare = |a: &(Option<At>, String), b: &(Option<At>, String)| {
            if order.descends { b.cmp(a) } else { a.cmp(b) }
        };
        let mut all: Vec<_> = all
            .into_iter()
            .filter_map(placed)
            .filter(|(place, _)| {
                pager.after.as_ref().is_none_or(|after| compare(after, place).is_lt())
            })
            .collect();
        all.sort_by(|(a, _), (b, _)| compare(a, b));
        let _ = all.into_iter().all(|(place, item)| pager.push(place, item));
        Ok(pager.finish())
    }
}

impl<T: Listed> Serialize for List<T> {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let mut fields = to.serialize_map(None)?;
        fields.serialize_entry(T::FIELD, &self.items)?;
        self.next.iter().try_for_each(|token| fields.serialize_entry("nextPageToken", token))?;
        fields.end()
    }
}

impl<T: Listed> JsonSchema for List<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}List", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "properties": { T::FIELD: generator.subschema_for::<Vec<T>>(), "nextPageToken": { "type": "string" } } })
    }
}
