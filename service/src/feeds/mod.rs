//! Change feeds. Each is a cursor in the change log, and a thread that delivers what lies past it.

mod delivery;
mod message;
mod pubsub;
mod stored;
mod threads;
mod webhook;

use jiff::Timestamp;
use tributary_catalog::{Error as CatalogError, Permission, Reader, Since, Verb};
use tributary_model::{Home, limits};

use delivery::{Connection, lease_name};
pub use stored::Feed;
pub(crate) use stored::{declare_feeds, follow_rename};
pub(crate) use threads::start_delivering;

use crate::config::FEEDS;
use crate::daemon::FeedHealth;
use crate::error::{Error, ErrorKind, Result};
use crate::names::{Labels, id_or_new, resource_name};
use crate::receiver::{FeedSettings, FeedTarget};
use crate::service::{Service, until_not_stale};

/// In the whole catalog. Each has a thread.
const MOST_FEEDS: usize = 200;

/// All that its maker says of a feed.
pub struct NewFeed {
    /// Its labels.
    pub labels: Labels,
    /// What it delivers, and where to.
    pub settings: FeedSettings,
}

/// A feed and how it fares, as far as the user may see that.
pub struct FeedStatus {
    /// The feed. Its settings are in the next field.
    pub feed: Feed,
    /// Of a webhook's URL, only those who may update the feed see more than the origin.
    pub settings: Option<FeedSettings>,
    /// Whether it delivers.
    pub state: FeedState,
    /// How many changes lie past its cursor, whether they pass its filter or not.
    pub backlog: i64,
    /// How it has fared.
    pub health: FeedHealth,
}

/// Whether a feed delivers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FeedState {
    /// It does.
    Active,
    /// Its last try failed.
    Failing,
    /// The configuration declared it, and no longer does.
    Orphaned,
}

fn is_declared() -> Error {
    Error::conflict("the feed is the configuration's; see [feeds] there")
}

fn find(reader: &Reader, name: &str, verb: Verb) -> Result<Feed> {
    reader.rights().require(Permission::MetadataFeeds(verb), &name)?;
    reader.document(name)?.ok_or_else(|| Error::missing(name))
}

impl Service {
    /// Makes a feed, which starts with what comes after now. Without an id, it is given one.
    pub fn create_feed(&self, home: &Home, id: &str, new: NewFeed) -> Result<Feed> {
        let NewFeed { labels, settings } = new;
        let name = resource_name(home, FEEDS, &id_or_new(id, "metadata-feed"))?;
        self.rights()?.require(Permission::MetadataFeeds(Verb::Create), &name)?;
        limits::labels(&labels)?;
        self.read()?.check_filter(&settings.filter)?;
        self.allow_target(&settings.target)?;
        let owner = self.principal().map(Into::into);
        Ok(self.catalog()?.edit_documents(&self.user, move |documents| {
            let count = documents.list::<Feed>(FEEDS, "")?.len() + 1;
            limits::at_most("the catalog", count, MOST_FEEDS, "feeds")?;
            let empty = Feed::new(name, documents.last_sequence()?);
            let feed = Feed { labels, own_settings: Some(settings), owner, ..empty };
            documents.create(&feed.name, &feed).map(|()| feed)
        })?)
    }

    /// Changes a feed to what `edit` makes of it.
    pub fn update_feed(&self, name: &str, edit: impl Fn(&Feed) -> Result<NewFeed>) -> Result<Feed> {
        until_not_stale(|| {
            let stored = find(&self.read()?, name, Verb::Update)?;
            let old = stored.own_settings.as_ref().ok_or_else(is_declared)?;
            let NewFeed { labels, settings } = edit(&stored)?;
            limits::labels(&labels)?;
            if settings.filter != old.filter {
                self.read()?.check_filter(&settings.filter)?;
            }
            let owner = self.next_owner(stored.owner.as_deref(), old, &settings)?;
            self.change_feed(stored, |feed| Feed {
                labels,
                own_settings: Some(settings),
                owner,
                ..feed
            })
        })
    }

    /// Who owns a feed after an edit. A feed reads with its owner's rights, so whoever gives it a new
    /// receiver becomes its owner, and nobody else may change what it sends.
    fn next_owner(
        &self,
        owner: Option<&str>,
        old: &FeedSettings,
        new: &FeedSettings,
    ) -> Result<Option<String>> {
        let next = match (owner, self.principal()) {
            (_, user) if new.target != old.target => {
                self.allow_target(&new.target)?;
                user
            }
            (Some(owner), Some(user)) if owner != user && new.filter != old.filter => {
                let why = format!(
                    "the feed reads with the rights of {owner}, who alone may change its scope and filters; \
                     whoever gives it another receiver becomes its owner"
                );
                return Err(Error::new(ErrorKind::Denied, why));
            }
            (owner, user) => owner.or(user),
        };
        Ok(next.map(Into::into))
    }

    /// Moves a feed's cursor, to replay changes or to skip them.
    pub fn seek_feed(&self, name: &str, to: Since) -> Result<FeedStatus> {
        let feed = until_not_stale(|| {
            let stored = find(&self.read()?, name, Verb::Update)?;
            let cursor = self.read()?.cursor(to)?;
            self.change_feed(stored, move |feed| Feed { cursor, ..feed })
        })?;
        self.feed_status(&self.read()?, feed)
    }

    /// Deletes a feed, unless the configuration declares it.
    pub fn delete_feed(&self, name: &str) -> Result<()> {
        let name = find(&self.read()?, name, Verb::Delete)?.name;
        if self.daemon()?.current().settings.feeds.contains_key(&name) {
            return Err(is_declared());
        }
        Ok(self.catalog()?.edit_documents(&self.user, move |all| all.delete::<Feed>(&name))?)
    }

    /// The feeds that the user may list, of those whose names are wanted.
    pub fn feeds(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<FeedStatus>> {
        let reader = self.read()?;
        let may_list =
            |name: &String| reader.rights().may(Permission::MetadataFeeds(Verb::List), name);
        let mut all = Feed::all(&reader)?;
        all.retain(|feed| is_wanted(&feed.name) && may_list(&feed.name));
        all.into_iter().map(|feed| self.feed_status(&reader, feed)).collect()
    }

    /// One feed.
    pub fn feed(&self, name: &str) -> Result<FeedStatus> {
        let reader = self.read()?;
        self.feed_status(&reader, find(&reader, name, Verb::Get)?)
    }

    /// The secret that a feed's messages are signed with.
    pub fn feed_secret(&self, name: &str) -> Result<String> {
        let feed = find(&self.read()?, name, Verb::Update)?;
        let settings = feed.own_settings.as_ref().ok_or_else(is_declared)?;
        let key = self.config.asked_receiver(&settings.target)?.key;
        Ok(key.ok_or_else(|| Error::conflict("only a webhook has a secret"))?.secret_of(&feed.uid))
    }

    /// Refuses a receiver that the configuration does not allow, or that could never be reached.
    fn allow_target(&self, target: &FeedTarget) -> Result<()> {
        Connection::new(self.config.asked_receiver(target)?).map(drop)
    }

    /// Changes a feed, unless someone else has since it was `read`.
    fn change_feed(
        &self,
        read: Feed,
        change: impl FnOnce(Feed) -> Feed + Send + 'static,
    ) -> Result<Feed> {
        Ok(self.catalog()?.edit_documents(&self.user, move |documents| {
            let name = &read.name;
            let stored = documents.get::<Feed>(name)?.filter(|it| it.is_unchanged_since(&read));
            let stale = || CatalogError::Stale(format!("{name} was changed meanwhile; try again"));
            let feed = Feed { update_time: Timestamp::now(), ..change(stored.ok_or_else(stale)?) };
            documents.update(name, &feed).map(|()| feed)
        })?)
    }

    fn feed_status(&self, reader: &Reader, feed: Feed) -> Result<FeedStatus> {
        let daemon = self.daemon()?;
        let mut settings = feed.settings(&daemon.current().settings);
        if !reader.rights().may(Permission::MetadataFeeds(Verb::Update), &feed.name) {
            settings =
                settings.map(|it| FeedSettings { target: it.target.without_secrets(), ..it });
        }
        let mut health = daemon.feeds.health(&feed.uid);
        // The daemon that delivers it notes its health on its lease.
        if !health.is_here
            && let Some(lease) = daemon.catalog.live_leases(&lease_name(&feed.uid))?.pop()
        {
            health = serde_json::from_str(&lease.note).unwrap_or(health);
        }
        health.error = feed.gap(reader)?.or(health.error);
        let state = match (&settings, &health.error) {
            (None, _) => FeedState::Orphaned,
            (_, Some(_)) => FeedState::Failing,
            (_, None) => FeedState::Active,
        };
        Ok(FeedStatus { backlog: feed.backlog(reader)?, feed, settings, state, health })
    }
}
