//! Decoding the parts of a URL, and keeping secrets out of messages.

use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};

/// A part of a URL with its `%` escapes decoded.
pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The text with `***` in place of each of the secrets.
pub fn masked<'a>(mut text: String, secrets: impl IntoIterator<Item = &'a SecretString>) -> String {
    for secret in secrets.into_iter().map(ExposeSecret::expose_secret) {
        if !secret.is_empty() {
            text = text.replace(secret, "***");
        }
    }
    text
}
