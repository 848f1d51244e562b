//! The `secrets` capability: the values that a source grants its connector by name.

use secrecy::ExposeSecret;
use tributary_net::text::masked;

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
