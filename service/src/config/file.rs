//! The tables and keys of `catalog.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::addressing::DescribesTable;
use super::declared::{AspectTypeTable, EntryTypeTable, GroupTable, LinkTypeTable};
use super::feeds::FeedTable;
use super::glossary::GlossaryTable;
use super::insights::{InsightsTable, SharedTable, StorageTable};
use super::plugin::{DriverTable, PUSH};
use super::serve::{PrincipalTable, RetentionTable, ServeTable};
use super::setting::Setting;
use super::short_form::Short;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub(super) catalog: CatalogTable,
    pub(super) defaults: Option<SourceTable>,
    pub(super) imports: Vec<Setting>,
    pub(super) insights: SharedTable,
    pub(super) serve: ServeTable,
    pub(super) retention: RetentionTable,
    pub(super) principals: Named<PrincipalTable>,
    pub(super) sources: Named<SourceTable>,
    pub(super) entry_groups: Named<GroupTable>,
    pub(super) aspect_types: Named<AspectTypeTable>,
    pub(super) entry_types: Named<EntryTypeTable>,
    pub(super) link_types: Named<LinkTypeTable>,
    pub(super) glossaries: Named<GlossaryTable>,
    pub(super) feeds: Named<FeedTable>,
}

/// A table whose keys are names.
pub(super) type Named<T> = BTreeMap<Spanned<String>, T>;

/// Its items as the file has them, from the top down.
pub(super) fn in_order<T>(table: &Named<T>) -> Vec<(&Spanned<String>, &T)> {
    let mut items: Vec<_> = table.iter().collect();
    items.sort_by_key(|(name, _)| name.span().start);
    items
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct CatalogTable {
    pub(super) store: Option<Setting>,
    pub(super) lease: Option<Setting>,
    pub(super) project: Option<Setting>,
    pub(super) location: Option<Setting>,
    pub(super) cache_dir: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [sources.shop]")]
pub(super) struct SourceTable {
    pub(super) connector: Option<Setting>,
    pub(super) sha256: Option<Setting>,
    pub(super) trusted: Option<bool>,
    pub(super) driver: Option<Short<DriverTable>>,
    pub(super) path: Option<Setting>,
    pub(super) url: Option<Setting>,
    pub(super) password: Option<Setting>,
    pub(super) auth: SettingsTable,
    pub(super) secrets: SettingsTable,
    pub(super) allow_hosts: Option<Vec<Setting>>,
    pub(super) http: HttpTable,
    pub(super) tls: TlsTable,
    pub(super) include: Option<Vec<Setting>>,
    pub(super) exclude: Option<Vec<Setting>>,
    pub(super) schedule: Option<Setting>,
    pub(super) limits: LimitsTable,
    pub(super) options: BTreeMap<Spanned<String>, toml::Value>,
    pub(super) insights: InsightsTable,
    pub(super) storage: Option<Short<StorageTable>>,
    pub(super) aliases: Vec<Setting>,
    pub(super) describes: Option<Short<DescribesTable>>,
    pub(super) enabled: Option<bool>,
    pub(super) project: Option<Setting>,
    pub(super) location: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { mode = \"verify-full\", ca = \"ca.pem\" }"
)]
pub(super) struct TlsTable {
    pub(super) mode: Option<Setting>,
    pub(super) ca: Option<Setting>,
    pub(super) cert: Option<Setting>,
    pub(super) key: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { memory = \"256MiB\", timeout = \"1h\" }"
)]
pub(super) struct LimitsTable {
    pub(super) memory: Option<Setting>,
    pub(super) timeout: Option<Setting>,
    pub(super) connect_timeout: Option<Setting>,
    pub(super) query_timeout: Option<Setting>,
    pub(super) request_timeout: Option<Setting>,
}

#[derive(Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table such as { concurrency = 16, rate_limit = 50 }"
)]
pub(super) struct HttpTable {
    pub(super) concurrency: Option<Spanned<i64>>,
    pub(super) rate_limit: Option<Spanned<f64>>,
    pub(super) retries: Option<Spanned<i64>>,
    pub(super) proxy: Option<Setting>,
    pub(super) headers: SettingsTable,
    pub(super) allow_post: Option<bool>,
}

/// A table of strings whose keys are not fixed.
pub(super) type SettingsTable = Named<Setting>;

impl SourceTable {
    pub(super) fn is_pushed(&self) -> bool {
        self.connector.as_ref().is_some_and(|name| name.get_ref() == PUSH)
    }

    /// Fills in each key that this table leaves out.
    pub(super) fn or(mut self, defaults: &Self) -> Self {
        macro_rules! inherit {
            ($($($key:ident).+),*) => {$(
                if self.$($key).+.is_none() {
                    self.$($key).+.clone_from(&defaults.$($key).+);
                }
            )*};
        }
        // A pin is of one file, so it comes only with the connector that it stands beside.
        if self.connector.is_none() {
            inherit!(sha256);
        }
        inherit!(connector, include, exclude, enabled, project, location);
        inherit!(
            insights.schedule,
            insights.publish,
            insights.history_file,
            insights.history_retention
        );
        if self.is_pushed() {
            return self;
        }
        inherit!(trusted, driver, path, url, password, schedule, storage);
        inherit!(
            insights.sample_rows,
            insights.sample_views,
            insights.sample_timeout,
            insights.query_history
        );
        // A driver has its own settings for these.
        if self.driver.is_none() {
            inherit!(tls.mode, tls.ca, tls.cert, tls.key);
            if self.auth.is_empty() {
                self.auth.clone_from(&defaults.auth);
            }
        }
        inherit!(
            limits.memory,
            limits.timeout,
            limits.connect_timeout,
            limits.query_timeout,
            limits.request_timeout
        );
        inherit!(
            allow_hosts,
            http.concurrency,
            http.rate_limit,
            http.retries,
            http.proxy,
            http.allow_post
        );
        // Half of one login and half of another is no login, so `auth` and these are taken whole or not at all.
        for (own, shared) in [
            (&mut self.secrets, &defaults.secrets),
            (&mut self.http.headers, &defaults.http.headers),
        ] {
            if own.is_empty() {
                own.clone_from(shared);
            }
        }
        for (key, value) in &defaults.options {
            self.options.entry(key.clone()).or_insert_with(|| value.clone());
        }
        self
    }
}
