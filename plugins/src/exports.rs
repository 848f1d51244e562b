//! What a component or a shared library exports, and the version of the WIT that it was built for.

use semver::Version;

use crate::bindings::wit::types::Error;
use crate::failure::Failure;

/// The version of the WIT that this host speaks.
const WIT_VERSION: Version = Version::new(1, 0, 0);

/// What an export gives: lines for the user if it is `check`, and otherwise none.
pub(crate) type Returned = Result<Vec<String>, Error>;

pub(crate) struct Exports {
    pub(crate) wit_version: Version,
    pub(crate) has_sample: bool,
    pub(crate) has_query_history: bool,
}

/// Refuses a version of the WIT that this host can't run.
pub(crate) fn check_version(text: &str) -> Result<Version, Failure> {
    match Version::parse(text) {
        Ok(version) if version > WIT_VERSION => Err(Failure::new(format!(
            "it was built for version {version} of the connector interface, and this Tributary has {WIT_VERSION}; \
             upgrade Tributary, or build the connector with this version's SDK"
        ))),
        Ok(version) if version.major == WIT_VERSION.major => Ok(version),
        _ => Err(Failure::new(format!(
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
