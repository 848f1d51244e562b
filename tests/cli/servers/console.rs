//! The web console, on a shared store and in headless Chromium. The browser's tests are in `tests/console`.

use std::path::Path;
use std::process::Command;

use super::setting;
use crate::daemon::console::{is_signed_in, sign_in, visit};
use crate::daemon::{Daemon, principal, token};
use crate::database::Database;
use crate::project::{Project, Ran};

#[test]
#[ignore = "needs servers"]
fn the_console_works_in_chromium() {
    let mut pytest = Command::new(setting("TEST_BROWSER"));
    pytest.args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/console"]);
    pytest.env("TRIBUTARY", env!("CARGO_BIN_EXE_tributary"));
    pytest.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Ran::of(&mut pytest).exits(0).says(" passed").never_says("skipped");
}

#[test]
#[ignore = "needs servers"]
fn signing_out_ends_a_session_on_every_daemon() {
    let mut project = Project::embedded();
    project.database = Some(Database::create(&setting("TEST_POSTGRES")));
    project.write("catalog.toml", principal("sam", &["admin"]));
    let second = Daemon::start(project.peer());
    let first = Daemon::start(project);
    let cookie = sign_in(&first, &token("sam"));
    assert!(is_signed_in(&second, &cookie));
    visit(&second, "/sign-out", &cookie, Some(""));
    assert!(!is_signed_in(&first, &cookie));
}
