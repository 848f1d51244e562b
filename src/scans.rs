//! Wiring a run of insights to its source's connector, its files and its language model.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use tributary_catalog::{Catalog, Found};
use tributary_insights::{Dialect, Prompt};
use tributary_model::{Cancel, GroupName, LoggedStatement, SampleSink, SourceName};
use tributary_net::Chat;
use tributary_plugins::Connector;
use tributary_scan::{Collector, LanguageModel, ModelPlan, Plan, Report, Sampling, Scope, Script};
use tributary_server::ScanOrder;

use crate::config::{Config, Insights, Model};
use crate::connectors::Connectors;
use crate::sources::{Ready, available, ready_with};
use crate::text_file::read_encoded;

const HISTORY_FILE_BYTES: u64 = 64 << 20;

/// Collects fresh evidence, and works out the insights of `target`.
pub(crate) fn scan(
    config: &Config,
    catalog: &Catalog,
    target: &Found,
    order: ScanOrder,
) -> Result<Report> {
    let wiring = Wiring::new(config, target.group(), &order.cancel)?;
    let mut plan = wiring.plan(order);
    plan.collector = Some(&wiring);
    if matches!(plan.scope, Scope::Profile(_)) {
        plan.server_history = false;
    } else {
        plan.history_file = wiring.settings.history_file.as_deref().map(script);
    }
    Ok(tributary_scan::scan(catalog, target, &plan)?)
}

/// Redoes what a sync or a person has outdated, from metadata and stored evidence alone.
pub(crate) fn refresh(
    config: &Config,
    catalog: &Catalog,
    group: &GroupName,
    cancel: &Cancel,
) -> Result<Option<Report>> {
    let publish = config.insights(group.source().as_ref())?.publish;
    if publish == Some(false) || publish.is_none() && !catalog.read()?.has_published(group)? {
        return Ok(None);
    }
    let wiring = Wiring::new(config, group, cancel)?;
    let mut plan = wiring.plan(ScanOrder::new(Some(group.short().into()), cancel.clone()));
    plan.history_file = wiring.settings.history_file.as_ref().map(|_| Err(String::new()));
    Ok(tributary_scan::refresh(catalog, group, &plan, publish.is_some())?)
}

fn script(path: &Path) -> Result<Script, String> {
    let text = File::open(path)
        .and_then(|file| read_encoded(file, encoding_rs::UTF_8, HISTORY_FILE_BYTES));
    let name = path.file_name().unwrap_or_default().display().to_string();
    Ok(Script { text: text.map_err(|error| format!("{}: {error}", path.display()))?, name })
}

struct Wiring {
    settings: Insights,
    connector: Option<Arc<Connector>>,
    ready: Result<Ready, String>,
    model: Option<Asked>,
}

/// A language model, or why it can't be asked.
struct Asked(Result<(Chat, Model), String>, Cancel);

impl Wiring {
    fn new(config: &Config, group: &GroupName, cancel: &Cancel) -> Result<Self> {
        let source: Option<SourceName> =
            group.source().filter(|name| config.is_enabled(name) == Some(true));
        let connectors = Connectors::of(config)?;
        let (mut connector, mut ready) =
            (None, Err("its source is not in the configuration".into()));
        if let Some(name) = &source {
            let loaded = available(config.connector(name))?
                .and_then(|reference| connectors.load(&reference));
            connector = loaded.clone().ok();
            ready = available(ready_with(config, name, |_| loaded).and_then(|mut ready| {
                ready.source.grant.storage = config.storage(name)?;
                ready.source.grant.cancel = cancel.clone();
                Ok(ready)
            }))?;
        }
        let chat = |model: Model| {
            let chat = Chat::new(
                &model.url,
                &model.name,
                model.api_key.clone(),
                model.tls.clone(),
                model.timeout,
            );
            Ok((chat.map_err(|error| error.to_string())?, model))
        };
        let model = available(config.model())?
            .transpose()
            .map(|model| Asked(model.and_then(chat), cancel.clone()));
        let mut settings = config.insights(source.as_ref())?;
        settings.query_history &= !source.is_some_and(|name| config.is_pushed(&name));
        Ok(Self { settings, connector, ready, model })
    }

    fn plan(&self, ScanOrder { publisher, scope, progress, cancel }: ScanOrder) -> Plan<'_> {
        let Insights { sample_rows, has_storage, .. } = self.settings;
        let is_asked_for = sample_rows.map_or(has_storage, |rows| rows > 0 || has_storage);
        let is_free = sample_rows.is_none()
            && self.connector.as_ref().is_some_and(|connector| connector.has_statistics());
        let sampling = || Sampling {
            rows: sample_rows.unwrap_or(0),
            views: self.settings.sample_views,
            filter: self
                .ready
                .as_ref()
                .map(|ready| ready.source.grant.filter.clone())
                .unwrap_or_default(),
            is_asked_for,
        };
        fn model(asked: &Asked) -> ModelPlan<'_> {
            let model = asked.0.as_ref().ok().map(|(_, model)| model);
            ModelPlan {
                model: asked,
                name: model.map(|model| model.name.clone()),
                values: model.is_some_and(|model| model.send_values),
                concurrency: model.map_or(1, |model| model.concurrency),
            }
        }
        Plan {
            publisher,
            dialect: self
                .connector
                .as_ref()
                .and_then(|connector| Dialect::of(connector.sql_dialect())),
            collector: None,
            sampling: (is_asked_for || is_free).then(sampling),
            drops_samples: sample_rows == Some(0) && !has_storage,
            server_history: self.settings.query_history,
            history_file: None,
            retention: self.settings.history_retention,
            model: self.model.as_ref().map(model),
            scope,
            progress,
            cancel,
        }
    }
}

impl Collector for Wiring {
    fn sample(&self, sink: Arc<Mutex<dyn SampleSink>>) -> Result<(), String> {
        let (Ready { source, connector }, each): (_, Duration) =
            (self.ready.as_ref()?, self.settings.sample_timeout);
        connector
            .sample(&source.grant, &source.options, each, sink)
            .map_err(|error| error.to_string())
    }

    fn history(&self) -> Result<Vec<LoggedStatement>, String> {
        let Ready { source, connector } = self.ready.as_ref()?;
        connector.query_history(&source.grant, &source.options).map_err(|error| error.to_string())
    }
}

impl LanguageModel for Asked {
    fn ask(&self, prompt: &Prompt) -> Result<String, String> {
        let (chat, _) = self.0.as_ref()?;
        chat.ask(prompt.instructions, &prompt.facts, &prompt.schema, &self.1)
            .map_err(|error| error.to_string())
    }
}
