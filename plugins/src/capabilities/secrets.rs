//! The `secrets` capability: the values that a source grants its connector by name.

use secrecy::ExposeSecret;

use crate::bindings::wit::secrets;
use crate::guest::GuestState;

impl secrets::Host for GuestState {
    fn get(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        Ok(self.grant.secrets.get(&name).map(|secret| secret.expose_secret().into()))
    }
}
