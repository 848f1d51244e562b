//! A feed as the store holds it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_catalog::{Document, Documents, Error, Reader, Resource, Since};
use tributary_model::SourceName;

use crate::config::{DaemonSettings, FEEDS};
use crate::names::{Labels, new_id};
use crate::receiver::FeedSettings;

/// A cursor in the change log, and the receiver of what lies past it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Feed {
    /// Its full name.
    pub name: String,
    /// Differs for a feed that is made again under the same name.
    pub uid: String,
    /// When it was made.
    pub create_time: Timestamp,
    /// When someone last changed it.
    pub update_time: Timestamp,
    /// Its labels.
    pub labels: Labels,
    /// The settings of a feed that was made through the API. A declared feed's are in the configuration.
    #[serde(rename = "own")]
    pub own_settings: Option<FeedSettings>,
    /// The principal with whose rights it reads the log.
    pub owner: Option<String>,
    /// All changes up to this sequence number are delivered.
    pub cursor: i64,
}

impl Document for Feed {
    const LOGGED: Option<Resource> = Some(Resource::MetadataFeed);

    fn expires(&self) -> Option<Timestamp> {
        None
    }
}

impl Feed {
    pub(super) fn new(name: String, cursor: i64) -> Self {
        let now = Timestamp::now();
        Self {
            name,
            uid: new_id(),
            create_time: now,
            update_time: now,
            labels: Labels::new(),
            own_settings: None,
            owner: None,
            cursor,
        }
    }

    pub(super) fn all(reader: &Reader) -> Result<Vec<Self>, Error> {
        reader.documents(FEEDS, "")
    }

    /// All but those that the configuration declared, and no longer does.
    pub(crate) fn in_force(reader: &Reader, daemon: &DaemonSettings) -> Result<Vec<Self>, Error> {
        Ok(Self::all(reader)?.into_iter().filter(|feed| feed.settings(daemon).is_some()).collect())
    }

    /// `None` if the configuration declared it, and no longer does.
    pub(super) fn settings(&self, daemon: &DaemonSettings) -> Option<FeedSettings> {
        self.own_settings.as_ref().or_else(|| daemon.feeds.get(&self.name)).cloned()
    }

    /// Whether nobody has changed or remade it since `earlier` was read. Its cursor may have moved on.
    pub(super) fn is_unchanged_since(&self, earlier: &Self) -> bool {
        self.uid == earlier.uid && self.update_time == earlier.update_time
    }

    /// How many changes lie past its cursor, whether they pass its filter or not.
    pub(crate) fn backlog(&self, reader: &Reader) -> Result<i64, Error> {
        Ok((reader.last_sequence()? - self.cursor).max(0))
    }

    /// Why it can't go on, if changes that it had yet to deliver have been erased.
    pub(crate) fn gap(&self, reader: &Reader) -> Result<Option<String>, Error> {
        let oldest = reader.cursor(Since::Oldest)?;
        Ok((self.cursor < oldest).then(|| {
            format!(
                "the changes {} to {oldest} were erased before it could deliver them \
                 (`retention.undelivered`); to accept the gap, seek it to `oldest`",
                self.cursor + 1
            )
        }))
    }
}

/// Gives each declared feed that is not stored yet this cursor. With `prune`, deletes those that are
/// no longer declared; otherwise, gives their names.
pub(crate) fn declare_feeds(
    documents: &Documents<'_>,
    declared: &[String],
    cursor: i64,
    prune: bool,
) -> Result<Vec<String>, Error> {
    for name in declared {
        match documents.get::<Feed>(name)? {
            None => documents.create(name, &Feed::new(name.clone(), cursor))?,
            Some(Feed { own_settings: None, .. }) => {}
            Some(_) => {
                return Err(Error::Conflict(format!(
                    "the feed {name} was made through the API; delete it there, or declare yours under another name"
                )));
            }
        }
    }
    let mut orphans = Vec::new();
    for Feed { name, own_settings, .. } in documents.list(FEEDS, "")? {
        if own_settings.is_some() || declared.contains(&name) {
            continue;
        }
        if prune {
            documents.delete::<Feed>(&name)?;
        } else {
            orphans.push(name);
        }
    }
    Ok(orphans)
}

/// Renames a source in the scope of each feed that was made through the API.
pub(crate) fn follow_rename(
    documents: &Documents<'_>,
    old: &SourceName,
    new: &SourceName,
) -> Result<(), Error> {
    for mut feed in documents.list::<Feed>(FEEDS, "")? {
        if feed.own_settings.as_mut().is_some_and(|own| own.filter.follow_rename(old, new)) {
            feed.update_time = Timestamp::now();
            documents.update(&feed.name, &feed)?;
        }
    }
    Ok(())
}
