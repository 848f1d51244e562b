//! Metadata feeds.

mod wire;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tributary_catalog::{Error, Permission, Reader, Since};
use tributary_model::{limits, read_json};

use super::lists::{List, ListQuery};
use super::mask::{Mask, UpdateQuery};
use super::names::required;
use super::operations::{Operation, Payload};
use crate::feeds::Kept;
use crate::http::{Call, NoBody, Result, Routes, Shaped, Status};
use wire::MetadataFeed;

/// In the whole catalog. Each has a thread.
const FEEDS: usize = 200;
const WRITABLE: [&str; 5] = ["labels", "scope", "filters", "pubsubTopic", "webhook"];

pub(super) fn add(routes: &mut Routes) {
    const FEED: &str = "L/metadataFeeds/{metadataFeed}";
    routes.add("CreateMetadataFeed", "POST L/metadataFeeds", create);
    routes.add("ListMetadataFeeds", "GET L/metadataFeeds", list);
    routes.add("GetMetadataFeed", &format!("GET {FEED}"), |call, _: NoBody, _: NoBody| {
        let reader = call.catalog.read()?;
        MetadataFeed::shown(call, &reader, &find(call, &reader, "get")?)
    });
    routes.add("UpdateMetadataFeed", &format!("PATCH {FEED}"), update);
    routes.add("DeleteMetadataFeed", &format!("DELETE {FEED}"), delete);
    routes.add("SeekMetadataFeed", &format!("POST {FEED}:seek"), seek);
    routes.add("GetMetadataFeedSecret", &format!("GET {FEED}:getSecret"), secret);
}

fn find(call: &Call, reader: &Reader, verb: &'static str) -> Result<Kept> {
    reader.rights().require(Permission("metadataFeeds", verb), &call.name)?;
    reader.document(&call.name)?.ok_or_else(|| Status::missing(&call.name))
}

fn declared() -> Status {
    Status::precondition("the feed is the configuration's; see [feeds] there")
}

/// With no principals there is nobody to own a feed.
fn owner(call: &Call) -> Option<String> {
    (!call.daemon.current().gate.is_open()).then(|| call.user.clone())
}

fn list(call: &Call, query: ListQuery, _: NoBody) -> Result<List<MetadataFeed>> {
    let reader = call.catalog.read()?;
    let open = Kept::all(&reader)?.into_iter().filter(|kept| {
        call.lists(&kept.name)
            && reader.rights().may(Permission("metadataFeeds", "list"), &kept.name)
    });
    let shown = open.map(|kept| MetadataFeed::shown(call, &reader, &kept));
    query.list(call, shown.collect::<Result<Vec<_>>>()?)
}

fn done(call: &Call, verb: &str, kept: &Kept, validate_only: bool) -> Result<Operation> {
    let payload = Payload::Googles("MetadataFeed", json!(MetadataFeed::googles(kept)));
    Operation::done(call, verb, &kept.name, payload, validate_only)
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
    let (name, reader) =
        (call.new_name(&query.metadata_feed_id, "metadata-feed")?, call.catalog.read()?);
    reader.rights().require(Permission("metadataFeeds", "create"), &name)?;
    let plan = given.plan()?;
    reader.check_filter(&plan.filter)?;
    call.setup.courier(None, &plan.target)?;
    limits::at_most("the catalog", Kept::all(&reader)?.len() + 1, FEEDS, "feeds")?;
    let kept = Kept {
        labels: given.labels,
        own: Some(plan),
        owner: owner(call),
        ..Kept::new(name.clone(), reader.last_sequence()?)
    };
    drop(reader);
    let new = kept.clone();
    call.catalog.rehearsing(query.validate_only).keep(&call.user, &name, move |old| match old {
        Some(_) => Err(Error::AlreadyExists(format!("{} already exists", new.name))),
        None => Ok(Some(new)),
    })?;
    done(call, "create", &kept, query.validate_only)
}

/// Changes a feed, unless someone else has since it was `read`.
fn edit(
    call: &Call,
    read: Kept,
    validate_only: bool,
    change: impl FnOnce(Kept) -> Kept + Send + 'static,
) -> Result<Kept> {
    let edit = move |old: Option<Kept>| match old {
        Some(old) if (&old.uid, old.update_time) != (&read.uid, read.update_time) => {
            Err(Error::Stale(format!("{} was changed meanwhile; try again", old.name)))
        }
        Some(old) => Ok(Some(Kept { update_time: Timestamp::now(), ..change(old) })),
        None => Err(Error::NotFound(format!("there is no {}", read.name))),
    };
    let kept = call.catalog.rehearsing(validate_only).keep(&call.user, &call.name, edit)?;
    kept.ok_or_else(|| Status::missing(&call.name))
}

fn update(call: &Call, query: UpdateQuery, given: Shaped<MetadataFeed>) -> Result<Operation> {
    let reader = call.catalog.read()?;
    let stored = find(call, &reader, "update")?;
    let old = stored.own.clone().ok_or_else(declared)?;
    let mut fields = json!(MetadataFeed::of(&stored, Some(old.clone())));
    Mask::or_present(&query.update_mask, &WRITABLE, &given.0)?.apply(&mut fields, &given.0)?;
    let feed: MetadataFeed = read_json(&fields.to_string())?;
    let plan = feed.plan()?;
    if plan.filter != old.filter {
        reader.check_filter(&plan.filter)?;
    }
    drop(reader);
    // A receiver gets only what the one who chose it both may see, and asked for.
    let owner = match (&stored.owner, owner(call)) {
        (_, caller) if plan.target != old.target => {
            call.setup.courier(None, &plan.target)?;
            caller
        }
        (Some(owner), Some(caller)) if *owner != caller && plan.filter != old.filter => {
            return Err(Error::Denied(format!(
                "the feed reads with the rights of {owner}, who alone may change its scope and filters; \
                 whoever gives it another receiver becomes its owner"
            ))
            .into());
        }
        (owner, caller) => owner.clone().or(caller),
    };
    let change = |old| Kept { labels: feed.labels, own: Some(plan), owner, ..old };
    done(call, "update", &edit(call, stored, query.validate_only, change)?, query.validate_only)
}

fn delete(call: &Call, _: NoBody, _: NoBody) -> Result<Operation> {
    let kept = find(call, &call.catalog.read()?, "delete")?;
    if call.setup.settings().feeds.contains_key(&kept.name) {
        return Err(declared());
    }
    call.catalog.keep::<Kept>(&call.user, &call.name, |_| Ok(None))?;
    Operation::done(call, "delete", &call.name, Payload::Empty, false)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SeekMetadataFeedRequest {
    /// Deliver what comes after this sequence number; or `oldest`, or `latest`.
    #[schemars(with = "String")]
    after: super::changes::Cursor,
}

fn seek(call: &Call, _: NoBody, request: SeekMetadataFeedRequest) -> Result<MetadataFeed> {
    let reader = call.catalog.read()?;
    let stored = find(call, &reader, "update")?;
    let cursor = reader.cursor(required("after", &request.after.text())?.parse::<Since>()?)?;
    drop(reader);
    let kept = edit(call, stored, false, move |old| Kept { cursor, ..old })?;
    MetadataFeed::shown(call, &call.catalog.read()?, &kept)
}

#[derive(Serialize, JsonSchema)]
struct MetadataFeedSecret {
    /// What the feed's messages are signed with.
    secret: String,
}

fn secret(call: &Call, _: NoBody, _: NoBody) -> Result<MetadataFeedSecret> {
    let kept = find(call, &call.catalog.read()?, "update")?;
    let key = call.setup.courier(None, &kept.own.as_ref().ok_or_else(declared)?.target)?.key;
    let key = key.ok_or_else(|| Status::precondition("only a webhook has a secret"))?;
    Ok(MetadataFeedSecret { secret: key.secret_of(&kept) })
}
