//! All that a source lets its connector reach and use, as its configuration says.

pub(crate) mod database;
pub(crate) mod endpoint;
pub(crate) mod limits;
pub(crate) mod storage;
pub(crate) mod tcp_service;
pub(crate) mod trial;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::SecretString;
use tributary_model::{Cancel, Filter};
use tributary_net::text::masked;
use tributary_net::{Advice, Client, HostPattern, HttpService, Timeouts};

use self::database::Database;
use self::endpoint::{Endpoint, EndpointKind};
use self::limits::Limits;
use self::storage::Storage;
use self::tcp_service::TcpService;
use self::trial::{Injected, Trial};
use crate::bindings::wit::types::Error;

const SOURCE_ADVICE: Advice = Advice {
    connect_timeout_setting: Some("limits.connect_timeout"),
    request_timeout_setting: Some("limits.request_timeout"),
    on_refused_login: Some("check the source's `auth`"),
    on_missing_login: Some("the source needs an `auth`"),
};

/// All that a source lets its connector reach and use.
#[derive(Debug, Clone, Default)]
pub struct Grant {
    /// The source itself, which `sql`, `http` or `tcp` leads to.
    pub endpoint: Option<Endpoint>,
    /// Other hosts that `http` and `tcp` may reach, with no credentials.
    pub allow_hosts: Vec<HostPattern>,
    /// The secrets that the connector may see, by name.
    pub secrets: BTreeMap<String, SecretString>,
    /// The folder or the file that `files` may read.
    pub path: Option<PathBuf>,
    /// Where `iceberg` may read files.
    pub storage: Storage,
    /// Which entries are in scope.
    pub filter: Filter,
    /// The limits.
    pub limits: Limits,
    /// Stops the connector wherever it is.
    pub cancel: Cancel,
    /// Counts its calls to the source, and may fail one.
    pub trial: Option<Arc<Trial>>,
}

impl Grant {
    fn endpoint_kind(&self) -> Option<&EndpointKind> {
        self.endpoint.as_ref().map(|endpoint| &endpoint.kind)
    }

    pub(crate) fn database(&self) -> Result<&Database, Error> {
        match self.endpoint_kind() {
            Some(EndpointKind::Sql(database)) => Ok(database),
            _ => Err(Error::Denied("the source's `url` names no SQL database".into())),
        }
    }

    pub(crate) fn http_service(&self) -> Result<&HttpService, Error> {
        match self.endpoint_kind() {
            Some(EndpointKind::Http(service)) => Ok(service),
            _ => Err(Error::Denied("the source's `url` names no HTTP service".into())),
        }
    }

    pub(crate) fn tcp_service(&self) -> Result<&TcpService, Error> {
        match self.endpoint_kind() {
            Some(EndpointKind::Tcp(service)) => Ok(service),
            _ => Err(Error::Denied("the source's `url` names no TCP service".into())),
        }
    }

    /// A client of `service` that keeps to the source's time limits and its `allow_hosts`.
    pub(crate) fn http_client(&self, service: &HttpService) -> Result<Client, Error> {
        let timeouts =
            Timeouts { connect: self.limits.connect_timeout, request: self.limits.request_timeout };
        Ok(Client::new(service, timeouts, SOURCE_ADVICE)?.allowing(self.allow_hosts.clone()))
    }

    /// Masks the granted secrets. A connector's message may quote a server that quotes one.
    pub(crate) fn without_secrets(&self, text: String) -> String {
        masked(text, self.secrets.values())
    }

    /// In a trial, counts a call to the source, and says how it must fail if it is the chosen one.
    pub(crate) fn injected_failure(&self, call: fmt::Arguments<'_>) -> Option<Injected> {
        self.trial.as_ref()?.count_call(|| self.without_secrets(call.to_string()))
    }

    /// As [`Self::injected_failure`], with the failure as an error.
    pub(crate) fn fail_if_injected(&self, call: fmt::Arguments<'_>) -> Result<(), Error> {
        match self.injected_failure(call) {
            Some(failure) => Err(failure.error()),
            None => Ok(()),
        }
    }
}
