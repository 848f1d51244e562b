//! What a connector exports, and the version of the WIT that it was built for, in either of its forms.

use semver::Version;

use crate::Failure;
use crate::guest::Purpose;
use crate::wit::types::Error;

/// The version of the WIT that this host speaks.
pub(crate) const WIT_VERSION: Version = Version::new(1, 0, 0);

/// What an export gives: lines for the user if it is `check`, and otherwise none.
pub(crate) type Returned = Result<Vec<String>, Error>;

pub(crate) const SAMPLE: &str = "sample.sample";
pub(crate) const QUERY_HISTORY: &str = "query-history.query-history";

pub(crate) struct Exports {
    pub(crate) wit: Version,
    pub(crate) sample: bool,
    pub(crate) query_history: bool,
}

impl Purpose {
    /// The export that serves it, as `native.h` names that.
    pub(crate) fn export(&self) -> &'static str {
        match self {
            Self::Asking => "connector.check",
            Self::Sync(_) => "connector.sync",
            Self::Sample(_) => SAMPLE,
            Self::History(_) => QUERY_HISTORY,
        }
    }
}

pub(crate) fn check_version(text: &str) -> Result<Version, Failure> {
    match Version::parse(text) {
        Ok(version) if version > WIT_VERSION => Err(Failure(format!(
            "it was built for version {version} of the connector interface, and this Tributary has {WIT_VERSION}; \
             upgrade Tributary, or build the connector with this version's SDK"
        ))),
        Ok(version) if version.major == WIT_VERSION.major => Ok(version),
        _ => Err(Failure(format!(
            "it was built for `{text}`, which is no version of the connector interface; build it with this version's SDK"
        ))),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_is_the_wits() {
        let package = format!("package tributary:connector@{};", super::WIT_VERSION);
        assert!(include_str!("../wit/connector.wit").starts_with(&package));
    }
}
