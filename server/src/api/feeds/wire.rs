//! A feed as the API shows and takes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_catalog::{ChangeFilter, Subject};
use tributary_model::{ChangeKind, Invalid};
use tributary_service::{Feed, FeedSettings, FeedState, FeedStatus, FeedTarget, NewFeed};

use crate::api::lists::Listed;
use crate::api::wire::{At, Labels};

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct MetadataFeed {
    name: String,
    uid: String,
    create_time: Option<At>,
    update_time: Option<At>,
    labels: Labels,
    scope: FeedScope,
    filters: FeedFilters,
    /// `projects/P/topics/T`. A feed has this or `webhook`.
    pubsub_topic: Option<String>,
    /// The URL that changes are posted to. Those who may not update the feed see only its origin.
    webhook: Option<String>,
    /// Output only.
    delivery: Option<FeedDelivery>,
}

/// Exactly one of the three.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct FeedScope {
    /// The whole catalog.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    organization_level: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    projects: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    entry_groups: Vec<String>,
}

/// A change passes if it fits an item of each list that is not empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct FeedFilters {
    entry_types: Vec<String>,
    aspect_types: Vec<String>,
    change_types: Vec<ChangeKind>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    entry_link_types: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<Subject>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct FeedDelivery {
    /// `active`, `failing`, or `orphaned` if the configuration no longer declares it.
    state: String,
    /// Whether it is the configuration's.
    declared: bool,
    /// The principal with whose rights it reads.
    owner: Option<String>,
    /// All changes up to this sequence number are delivered.
    cursor: i64,
    /// How many changes lie past the cursor, whether they pass its filters or not.
    backlog: i64,
    /// Since the daemon started.
    delivered_events: u64,
    last_delivery_time: Option<At>,
    /// Why its last try failed.
    error: Option<String>,
}

impl Listed for MetadataFeed {
    const FIELD: &str = "metadataFeeds";
    const FILTERS: &[&str] =
        &["name", "labels", "pubsubTopic", "delivery.state", "createTime", "updateTime"];
}

impl From<FeedStatus> for MetadataFeed {
    fn from(FeedStatus { feed, settings, state, backlog, health }: FeedStatus) -> Self {
        let state = match state {
            FeedState::Active => "active",
            FeedState::Failing => "failing",
            FeedState::Orphaned => "orphaned",
        };
        let delivery = FeedDelivery {
            state: state.into(),
            declared: feed.own_settings.is_none(),
            owner: feed.owner.clone(),
            cursor: feed.cursor,
            backlog,
            delivered_events: health.events,
            last_delivery_time: health.last_delivery.map(At),
            error: health.error,
        };
        Self { delivery: Some(delivery), ..Self::new(&feed, settings) }
    }
}

impl MetadataFeed {
    /// Without its `delivery`.
    pub(super) fn new(feed: &Feed, settings: Option<FeedSettings>) -> Self {
        let (target, filter) = settings.map(|it| (it.target, it.filter)).unzip();
        let (webhook, pubsub_topic) = match target {
            Some(FeedTarget::Webhook(url)) => (Some(url), None),
            Some(FeedTarget::Topic(topic)) => (None, Some(topic)),
            None => (None, None),
        };
        let filter = filter.unwrap_or_default();
        Self {
            name: feed.name.clone(),
            uid: feed.uid.clone(),
            create_time: Some(At(feed.create_time)),
            update_time: Some(At(feed.update_time)),
            labels: feed.labels.clone(),
            scope: FeedScope {
                organization_level: filter.projects.is_empty() && filter.entry_groups.is_empty(),
                projects: filter.projects,
                entry_groups: filter.entry_groups,
            },
            filters: FeedFilters {
                entry_types: filter.entry_types,
                aspect_types: filter.aspect_types,
                change_types: filter.change_types,
                entry_link_types: filter.entry_link_types,
                resources: filter.resources,
            },
            pubsub_topic,
            webhook,
            delivery: None,
        }
    }

    /// Only the fields that Google's message has.
    pub(super) fn googles(feed: &Feed) -> Self {
        let mut shown = Self::new(feed, feed.own_settings.clone());
        shown.webhook = None;
        shown.filters.entry_link_types.clear();
        shown.filters.resources.clear();
        shown
    }

    /// What a request asks for.
    pub(super) fn read(self) -> Result<NewFeed, Invalid> {
        let given =
            [&self.webhook, &self.pubsub_topic].map(|it| it.as_ref().filter(|it| !it.is_empty()));
        let target = match given {
            [Some(url), None] => FeedTarget::url(url)
                .map(|url| FeedTarget::Webhook(url.into()))
                .map_err(|why| why.within("webhook")),
            [None, Some(topic)] => {
                FeedTarget::topic(topic).map_err(|why| why.within("pubsubTopic"))
            }
            _ => Err(Invalid::new("a feed has exactly one of `pubsubTopic` and `webhook`")),
        }?;
        let FeedScope { organization_level, projects, entry_groups } = self.scope;
        let scopes = [organization_level, !projects.is_empty(), !entry_groups.is_empty()];
        if scopes.into_iter().filter(|is_set| *is_set).count() != 1 {
            return Err(Invalid::new(
                "`scope` has exactly one of `organizationLevel`, `projects` and `entryGroups`",
            ));
        }
        let filter = ChangeFilter {
            projects,
            entry_groups,
            entry_types: self.filters.entry_types,
            entry_link_types: self.filters.entry_link_types,
            aspect_types: self.filters.aspect_types,
            change_types: self.filters.change_types,
            resources: self.filters.resources,
        };
        Ok(NewFeed { labels: self.labels, settings: FeedSettings { target, filter } })
    }
}
