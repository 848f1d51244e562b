//! Wiring a run of insights to its source's connector, its files and its language model.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tributary_insights::{Dialect, Prompt};
use tributary_model::{Cancel, GroupName, LoggedStatement, SampleSink, SourceName};
use tributary_net::Chat;
use tributary_plugins::Connector;
use tributary_scan::{Collector, LanguageModel, ModelPlan, Plan, Sampling, Scope, Script};

use super::InsightsOrder;
use crate::config::{Config, InsightsSettings, ModelSettings, unless_wrong};
use crate::error::Result;
use crate::sources::{Connectors, ReadySource};
use crate::text_file::read_encoded;

const HISTORY_FILE_BYTES: u64 = 64 << 20;

pub(super) struct Wiring {
    settings: InsightsSettings,
    /// It names the SQL dialect even if the source can't be reached.
    connector: Option<Arc<Connector>>,
    /// The source, or why it can't be asked for evidence.
    source: Result<ReadySource, String>,
    model: Option<ModelClient>,
}

struct ModelClient {
    /// The language model, or why it can't be asked.
    chat: Result<(Chat, ModelSettings), String>,
    cancel: Cancel,
}

impl Wiring {
    pub(super) fn new(config: &Config, group: &GroupName, cancel: &Cancel) -> Result<Self> {
        let name = group.source().filter(|name| config.is_enabled(name) == Some(true));
        let mut wiring = Self {
            settings: config.insights(name.as_ref())?,
            connector: None,
            source: Err("its source is not in the configuration".into()),
            model: ModelClient::new(config, cancel)?,
        };
        if let Some(name) = &name {
            wiring.connect(config, name, cancel)?;
        }
        Ok(wiring)
    }

    fn connect(&mut self, config: &Config, name: &SourceName, cancel: &Cancel) -> Result<()> {
        let connectors = Connectors::of(config)?;
        let loaded = config.connector_of(name)?.and_then(|wanted| connectors.load(&wanted));
        self.connector = loaded.clone().ok();
        self.source = unless_wrong(config.ready_with(name, |_| loaded).and_then(|mut ready| {
            ready.source.grant.storage = config.storage(name)?;
            ready.source.grant.cancel = cancel.clone();
            Ok(ready)
        }))?;
        // A pushed source has no server to ask.
        self.settings.query_history &= !config.is_pushed(name);
        Ok(())
    }

    /// A run that works from what is stored.
    pub(super) fn plan(&self, order: InsightsOrder) -> Plan<'_> {
        let InsightsOrder { publisher, scope, progress, cancel } = order;
        let settings = &self.settings;
        Plan {
            publisher,
            dialect: self.connector.as_ref().and_then(|it| Dialect::of(it.sql_dialect())),
            collector: None,
            sampling: self.sampling(),
            drops_samples: settings.sample_rows == Some(0) && !settings.has_storage,
            server_history: settings.query_history,
            history_file: None,
            retention: settings.history_retention,
            model: self.model.as_ref().map(ModelClient::plan),
            scope,
            progress,
            cancel,
        }
    }

    /// A run that also asks the source for samples and, unless it is only a profile, reads query history.
    pub(super) fn plan_with_evidence(&self, order: InsightsOrder) -> Plan<'_> {
        let mut plan = Plan { collector: Some(self), ..self.plan(order) };
        if matches!(plan.scope, Scope::Profile(_)) {
            plan.server_history = false;
        } else {
            plan.history_file = self.settings.history_file.as_deref().map(read_script);
        }
        plan
    }

    fn sampling(&self) -> Option<Sampling> {
        let InsightsSettings { sample_rows, sample_views, has_storage, .. } = self.settings;
        let is_asked_for = has_storage || sample_rows.is_some_and(|rows| rows > 0);
        // Statistics that the source keeps anyway cost no reading of rows.
        let is_free = sample_rows.is_none()
            && self.connector.as_ref().is_some_and(|connector| connector.has_statistics());
        let filter = self.source.as_ref().map(|ready| ready.source.grant.filter.clone());
        (is_asked_for || is_free).then(|| Sampling {
            rows: sample_rows.unwrap_or(0),
            views: sample_views,
            filter: filter.unwrap_or_default(),
            is_asked_for,
        })
    }
}

fn read_script(path: &Path) -> Result<Script, String> {
    let text = File::open(path)
        .and_then(|file| read_encoded(file, encoding_rs::UTF_8, HISTORY_FILE_BYTES));
    let name = path.file_name().unwrap_or_default().display().to_string();
    Ok(Script { text: text.map_err(|error| format!("{}: {error}", path.display()))?, name })
}

impl Collector for Wiring {
    fn sample(&self, sink: Arc<Mutex<dyn SampleSink>>) -> Result<(), String> {
        let ReadySource { source, connector } = self.source.as_ref()?;
        connector
            .sample(&source.grant, &source.options, self.settings.sample_timeout, sink)
            .map_err(|error| error.to_string())
    }

    fn history(&self) -> Result<Vec<LoggedStatement>, String> {
        let ReadySource { source, connector } = self.source.as_ref()?;
        connector.query_history(&source.grant, &source.options).map_err(|error| error.to_string())
    }
}

impl ModelClient {
    /// `None` if no model is configured.
    fn new(config: &Config, cancel: &Cancel) -> Result<Option<Self>> {
        let connect = |model: ModelSettings| {
            let key = model.api_key.clone();
            let chat = Chat::new(&model.url, &model.name, key, model.tls.clone(), model.timeout);
            Ok((chat.map_err(|error| error.to_string())?, model))
        };
        let settings = unless_wrong(config.model())?.transpose();
        Ok(settings.map(|model| Self { chat: model.and_then(connect), cancel: cancel.clone() }))
    }

    fn plan(&self) -> ModelPlan<'_> {
        let settings = self.chat.as_ref().ok().map(|(_, settings)| settings);
        ModelPlan {
            model: self,
            name: settings.map(|model| model.name.clone()),
            values: settings.is_some_and(|model| model.send_values),
            concurrency: settings.map_or(1, |model| model.concurrency),
        }
    }
}

impl LanguageModel for ModelClient {
    fn ask(&self, prompt: &Prompt) -> Result<String, String> {
        let (chat, _) = self.chat.as_ref()?;
        chat.ask(prompt.instructions, &prompt.facts, &prompt.schema, &self.cancel)
            .map_err(|error| error.to_string())
    }
}
