//! The web console, in headless Chromium. The tests themselves are in `tests/console`.

use std::path::Path;
use std::process::Command;

use super::setting;
use crate::project::Ran;

#[test]
#[ignore = "needs servers"]
fn the_console_works_in_chromium() {
    let mut pytest = Command::new(setting("TEST_BROWSER"));
    pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/console"]);
    pytest.env("TRIBUTARY", env!("CARGO_BIN_EXE_tributary"));
    pytest.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Ran::of(&mut pytest).exits(0).says(" passed").never_says("skipped");
}
