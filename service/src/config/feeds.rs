//! `[feeds.*]`, and `[serve.feeds]`, which says what feeds that are made through the API may do.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;
use tributary_catalog::ChangeFilter;
use tributary_net::{Auth, HostPattern, TlsSettings};
use url::Url;

use super::access::http_url;
use super::file::{SettingsTable, TlsTable, in_order};
use super::setting::{Setting, Syntax};
use super::{Config, Unusable};
use crate::error::{Error, ErrorKind};
use crate::names::resource_name;
use crate::receiver::{FeedSettings, FeedTarget, SigningKey};

/// The collection in a feed's name.
pub(crate) const FEEDS: &str = "metadataFeeds";
const PUBSUB: &str = "https://pubsub.googleapis.com";
const PUBSUB_SCOPE: &str = "https://www.googleapis.com/auth/pubsub";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [feeds.alerts]")]
pub(super) struct FeedTable {
    webhook: Option<Setting>,
    secret: Option<Setting>,
    pubsub_topic: Option<Setting>,
    auth: SettingsTable,
    tls: TlsTable,
    projects: Vec<Setting>,
    sources: Vec<Setting>,
    entry_groups: Vec<Setting>,
    entry_types: Vec<Setting>,
    link_types: Vec<Setting>,
    aspect_types: Vec<Setting>,
    change_types: Vec<Setting>,
    resources: Vec<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [serve.feeds]")]
pub(super) struct SharedTable {
    allow_hosts: Vec<Setting>,
    allow_topics: Vec<Setting>,
    secret: Option<Setting>,
    ca: Option<Setting>,
    pubsub: PubsubTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { key_file = \"key.json\" }")]
struct PubsubTable {
    endpoint: Option<Setting>,
    key_file: Option<Setting>,
}

/// All that it takes to post to a receiver.
pub(crate) struct Receiver {
    pub(crate) url: Url,
    pub(crate) auth: Option<Auth>,
    pub(crate) tls: TlsSettings,
    pub(crate) key: Option<SigningKey>,
}

type Declared<'a> = (&'a Spanned<String>, &'a FeedTable);

impl Config {
    /// By their full names.
    fn feed_tables(&self) -> Result<BTreeMap<String, Declared<'_>>, Unusable> {
        let mut all = BTreeMap::new();
        for (id, table) in self.files.iter().flat_map(|file| in_order(&file.feeds)) {
            let name = resource_name(&self.home()?, FEEDS, id.get_ref())
                .map_err(|why| self.error(id.span(), why))?;
            if let Some((first, _)) = all.insert(name, (id, table)) {
                let why = format!("this feed is already at {}", self.place(&first.span()));
                return Err(self.error(id.span(), why).into());
            }
        }
        Ok(all)
    }

    /// A feed whose receiver can't be had just now is among them, so that it keeps its place.
    pub(crate) fn feeds(&self) -> Result<BTreeMap<String, FeedSettings>, Unusable> {
        let feed = |(name, declared): (String, Declared<'_>)| {
            let target = match self.target(declared) {
                Err(Unusable::Unavailable(_)) if declared.1.webhook.is_some() => {
                    FeedTarget::Webhook(String::new())
                }
                Err(Unusable::Unavailable(_)) => FeedTarget::Topic(String::new()),
                target => target?.without_secrets(),
            };
            Ok((name, FeedSettings { target, filter: self.change_filter(declared.1)? }))
        };
        self.feed_tables()?.into_iter().map(feed).collect()
    }

    fn target(&self, (id, table): Declared<'_>) -> Result<FeedTarget, Unusable> {
        let why = match (&table.webhook, &table.secret, &table.pubsub_topic) {
            (Some(url), Some(_), None) => {
                return Ok(FeedTarget::Webhook(
                    self.value(url, Syntax::Url, FeedTarget::url)?.into(),
                ));
            }
            (None, None, Some(topic)) => return self.value(topic, Syntax::Text, FeedTarget::topic),
            (Some(_), None, None) => {
                "a feed with a `webhook` needs a `secret` to sign with, such as \"${HOOK_SECRET}\""
            }
            (None, Some(_), Some(_)) => "a feed with a `pubsub_topic` takes no `secret`",
            _ => "a feed needs either a `webhook` or a `pubsub_topic`",
        };
        Err(self.error(id.span(), why).into())
    }

    fn change_filter(&self, table: &FeedTable) -> Result<ChangeFilter, Unusable> {
        // Each item is checked alone, so that a mistake has its place.
        let names = |settings: &[Setting], list: fn(&mut ChangeFilter) -> &mut Vec<String>| {
            let name = |text: &str| {
                let mut alone = ChangeFilter::default();
                list(&mut alone).push(text.trim().into());
                alone.check().map(|()| text.trim().to_owned())
            };
            self.each(settings, name)
        };
        let groups = |settings| names(settings, |filter| &mut filter.entry_groups);
        Ok(ChangeFilter {
            projects: names(&table.projects, |filter| &mut filter.projects)?,
            entry_groups: [groups(&table.sources)?, groups(&table.entry_groups)?].concat(),
            entry_types: names(&table.entry_types, |filter| &mut filter.entry_types)?,
            entry_link_types: names(&table.link_types, |filter| &mut filter.entry_link_types)?,
            aspect_types: names(&table.aspect_types, |filter| &mut filter.aspect_types)?,
            change_types: self.each(&table.change_types, ChangeFilter::change_type)?,
            resources: self.each(&table.resources, ChangeFilter::resource)?,
        })
    }

    /// The receiver of the declared feed that has this full name.
    pub(crate) fn receiver(&self, name: &str) -> Result<Receiver, Unusable> {
        let missing = || Unusable::Unavailable(format!("{name} is not declared"));
        let declared @ (_, table) = self.feed_tables()?.remove(name).ok_or_else(missing)?;
        // A mistake is reported even where the address is not at hand.
        let key = self.optional(&table.secret, str::parse)?;
        let auth = self.auth(&table.auth)?;
        let tls = self.tls(&table.tls)?;
        match self.target(declared)? {
            FeedTarget::Webhook(url) => Ok(Receiver { url: webhook(&url)?, auth, tls, key }),
            FeedTarget::Topic(topic) => self.topic(&topic, auth, tls),
        }
    }

    /// A receiver that someone asks for, if it is allowed.
    pub(crate) fn asked_receiver(&self, target: &FeedTarget) -> Result<Receiver, Error> {
        let shared = &self.files[0].serve.feeds;
        let allowed = || -> Result<Result<Receiver, String>, Unusable> {
            let tls = TlsSettings { ca: self.file(&shared.ca)?, ..TlsSettings::default() };
            Ok(match target {
                FeedTarget::Topic(topic) if self.topics()?.iter().any(|one| one.matches(topic)) => {
                    Ok(self.topic(topic, None, tls)?)
                }
                FeedTarget::Topic(topic) => {
                    Err(format!("{topic} is not in `serve.feeds.allow_topics`"))
                }
                FeedTarget::Webhook(url) => {
                    let url = webhook(url)?;
                    if !self.hosts()?.iter().any(|host| host.admits(&url)) {
                        let origin = url.origin().ascii_serialization();
                        return Ok(Err(format!("{origin} is not in `serve.feeds.allow_hosts`")));
                    }
                    Ok(Receiver { url, auth: None, tls, key: self.shared_key()? })
                }
            })
        };
        let denied =
            |why| Error::new(ErrorKind::Denied, format!("a feed may not deliver there: {why}"));
        allowed()?.map_err(denied)
    }

    /// There is one wherever a host is allowed.
    fn shared_key(&self) -> Result<Option<SigningKey>, Unusable> {
        let shared = &self.files[0].serve.feeds;
        match self.optional(&shared.secret, str::parse)? {
            None if !shared.allow_hosts.is_empty() => Err(Unusable::Unavailable(
                "`serve.feeds.secret` is not set, and a webhook needs it".into(),
            )),
            key => Ok(key),
        }
    }

    fn hosts(&self) -> Result<Vec<HostPattern>, Unusable> {
        self.each(&self.files[0].serve.feeds.allow_hosts, str::parse)
    }

    fn topics(&self) -> Result<Vec<glob::Pattern>, Unusable> {
        let pattern = |text: &str| {
            let pattern = glob::Pattern::new(text.trim()).ok();
            pattern
                .filter(|_| FeedTarget::topic(&text.replace('*', "x")).is_ok())
                .ok_or("expected projects/PROJECT/topics/TOPIC, where * stands for any text")
        };
        self.each(&self.files[0].serve.feeds.allow_topics, pattern)
    }

    fn topic(
        &self,
        topic: &str,
        auth: Option<Auth>,
        tls: TlsSettings,
    ) -> Result<Receiver, Unusable> {
        let PubsubTable { endpoint, key_file } = &self.files[0].serve.feeds.pubsub;
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let endpoint = match (self.optional(endpoint, http_url)?, variable("PUBSUB_EMULATOR_HOST"))
        {
            (Some(endpoint), _) => endpoint.into(),
            (None, Some(emulator)) => format!("http://{emulator}"),
            (None, None) => String::from(PUBSUB),
        };
        let topic = topic.replace('%', "%25");
        let url = http_url(&format!("{}/v1/{topic}:publish", endpoint.trim_end_matches('/')))
            .map_err(|_| Unusable::Unavailable("PUBSUB_EMULATOR_HOST is not HOST:PORT".into()))?;
        let google = |key_file| Auth::Google { key_file, scope: Some(PUBSUB_SCOPE.into()) };
        let auth = match auth.or(self.file(key_file)?.map(google)) {
            None if url.scheme() == "https" => {
                let key_file = variable("GOOGLE_APPLICATION_CREDENTIALS").ok_or_else(|| {
                    Unusable::Unavailable("Pub/Sub needs a service account's key, in `serve.feeds.pubsub.key_file` or GOOGLE_APPLICATION_CREDENTIALS".into())
                })?;
                Some(google(PathBuf::from(key_file)))
            }
            auth => auth,
        };
        Ok(Receiver { url, auth, tls, key: None })
    }

    /// What keeps feeds from delivering, each after its subject.
    pub(super) fn feed_problems(&self) -> Vec<(String, Unusable)> {
        let shared = &self.files[0].serve.feeds;
        let own = self
            .feed_tables()
            .into_iter()
            .flatten()
            .map(|(name, (id, _))| (format!("the feed `{id}`"), self.receiver(&name).err()));
        let asked = [
            self.hosts().err(),
            self.topics().err(),
            self.shared_key().err(),
            self.optional(&shared.pubsub.endpoint, http_url).err(),
        ];
        own.chain(asked.map(|problem| ("a feed that is made through the API".into(), problem)))
            .filter_map(|(subject, problem)| Some((subject, problem?)))
            .collect()
    }
}

fn webhook(url: &str) -> Result<Url, Unusable> {
    FeedTarget::url(url).map_err(|why| Unusable::Unavailable(why.to_string()))
}
