//! The `secrets` capability: the values that a source grants its connector by name.

use secrecy::{ExposeSecret, SecretString};

use crate::Grant;
use crate::guest::GuestState;
use crate::wit::secrets;

impl secrets::Host for GuestState {
    fn get(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        Ok(self.grant.secrets.get(&name).map(|secret| secret.expose_secret().into()))
    }
}

impl Grant {
    /// A connector's message may quote a server that quotes a secret.
    pub(crate) fn without_secrets(&self, text: String) -> String {
        masked(text, self.secrets.values())
    }
}

pub(crate) fn masked<'a>(
    text: String,
    secrets: impl IntoIterator<Item = &'a SecretString>,
) -> String {
    let secrets =
        secrets.into_iter().map(ExposeSecret::expose_secret).filter(|secret| !secret.is_empty());
    secrets.fold(text, |text, secret| text.replace(secret, "***"))
}
