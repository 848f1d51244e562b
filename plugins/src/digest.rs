//! The SHA-256 of a connector's file, by which a source pins it.

use std::fmt;
use std::str::FromStr;

use ring::digest::{SHA256, digest};

/// A SHA-256. It prints as `sha256sum` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// The digest of a file's bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let mut sum = [0; 32];
        sum.copy_from_slice(digest(&SHA256, bytes).as_ref());
        Self(sum)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.trim().trim_start_matches("sha256:");
        hex::FromHex::from_hex(digits).map(Self).map_err(
            |_| "expected 64 hexadecimal digits, as `tributary connector inspect` prints them",
        )
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
