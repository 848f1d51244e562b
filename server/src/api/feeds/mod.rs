//! Metadata feeds.

mod wire;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_model::read_json;
use tributary_service::{Feed, Service};

use super::changes::Cursor;
use super::lists::{List, ListQuery};
use super::mask::{Mask, UpdateQuery};
use super::operations::Operation;
use super::wire::Payload;
use crate::http::names::required;
use crate::http::{Call, NoBody, Result, Routes, Shaped};
use wire::MetadataFeed;

const WRITABLE: [&str; 5] = ["labels", "scope", "filters", "pubsubTopic", "webhook"];

pub(super) fn add(routes: &mut Routes) {
    const FEED: &str = "L/metadataFeeds/{metadataFeed}";
    routes.add("CreateMetadataFeed", "POST L/metadataFeeds", create);
    routes.add("ListMetadataFeeds", "GET L/metadataFeeds", list);
    routes.add("GetMetadataFeed", &format!("GET {FEED}"), |call, _: NoBody, _: NoBody| {
        Ok(MetadataFeed::from(call.service.feed(&call.name)?))
    });
    routes.add("UpdateMetadataFeed", &format!("PATCH {FEED}"), update);
    routes.add("DeleteMetadataFeed", &format!("DELETE {FEED}"), |call, _: NoBody, _: NoBody| {
        call.service.delete_feed(&call.name)?;
        Operation::done(&call.service, "delete", &call.name, Payload::Empty)
    });
    routes.add("SeekMetadataFeed", &format!("POST {FEED}:seek"), seek);
    routes.add(
        "GetMetadataFeedSecret",
        &format!("GET {FEED}:getSecret"),
        |call, _: NoBody, _: NoBody| {
            Ok(MetadataFeedSecret { secret: call.service.feed_secret(&call.name)? })
        },
    );
}

fn list(call: &Call, query: ListQuery, _: NoBody) -> Result<List<MetadataFeed>> {
    let all = call.service.feeds(|name| call.path().holds(name))?;
    query.list(call, all.into_iter().map(MetadataFeed::from))
}

fn done(service: &Service, verb: &str, feed: &Feed) -> Result<Operation> {
    let reply = Payload::Googles("MetadataFeed", json!(MetadataFeed::googles(feed)));
    Operation::done(service, verb, &feed.name, reply)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id. Without one, it is given one.
    metadata_feed_id: String,
    /// Check the request in full, and change nothing.
    validate_only: bool,
}

fn create(call: &Call, query: CreateQuery, given: MetadataFeed) -> Result<Operation> {
    let service = call.service.rehearsing(query.validate_only);
    let feed = service.create_feed(&call.path().home()?, &query.metadata_feed_id, given.read()?)?;
    done(&service, "create", &feed)
}

fn update(call: &Call, query: UpdateQuery, given: Shaped<MetadataFeed>) -> Result<Operation> {
    let service = call.service.rehearsing(query.validate_only);
    let feed = service.update_feed(&call.name, |stored| {
        let mut fields = json!(MetadataFeed::new(stored, stored.own_settings.clone()));
        Mask::or_present(&query.update_mask, &WRITABLE, &given.0)?.apply(&mut fields, &given.0)?;
        Ok(read_json::<MetadataFeed>(&fields.to_string())?.read()?)
    })?;
    done(&service, "update", &feed)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SeekMetadataFeedRequest {
    /// Deliver what comes after this sequence number; or `oldest`, or `latest`.
    #[schemars(with = "String")]
    after: Cursor,
}

fn seek(call: &Call, _: NoBody, request: SeekMetadataFeedRequest) -> Result<MetadataFeed> {
    let cursor = required("after", &request.after.text())?.parse()?;
    Ok(call.service.seek_feed(&call.name, cursor)?.into())
}

#[derive(Serialize, JsonSchema)]
struct MetadataFeedSecret {
    /// What the feed's messages are signed with.
    secret: String,
}
