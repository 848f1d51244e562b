//! Runs the command lines of a page: `tributary`, and the few other programs that pages use.
//!
//! `sqlite3`, `cmp` and `curl` are played by the test, so they need not be installed.

use serde_json::Value;

use crate::daemon::Daemon;
use crate::project::Project;

/// Where a page says that the daemon is. The test's daemon takes a free port in its place.
pub(super) const DEFAULT_URL: &str = "http://127.0.0.1:8080";

/// The folder in which a page's commands run, with its daemon once the page has started one.
pub(super) enum Terminal {
    Alone(Project),
    Serving(Daemon),
}

/// How a command ended.
pub(super) struct Printed {
    pub(super) succeeded: bool,
    /// Standard output, and then standard error.
    pub(super) text: String,
}

impl Terminal {
    pub(super) fn new() -> Self {
        let project = Project::empty();
        std::fs::copy("tests/fixtures/scripted.wasm", project.path("scripted.wasm")).unwrap();
        Self::Alone(project)
    }

    pub(super) fn start_daemon(self) -> Self {
        let Self::Alone(project) = self else { panic!("the page starts a second daemon") };
        Self::Serving(Daemon::start(project))
    }

    pub(super) fn project(&self) -> &Project {
        match self {
            Self::Alone(project) => project,
            Self::Serving(daemon) => &daemon.project,
        }
    }

    pub(super) fn daemon(&self) -> &Daemon {
        let Self::Serving(daemon) = self else { panic!("the page has started no daemon") };
        daemon
    }

    /// Runs one line. `tributary serve` gives the log of the daemon, which must have been started.
    pub(super) fn run(&self, command: &str) -> Printed {
        let project = self.project();
        let words = shlex::split(command).unwrap();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match &words[..] {
            ["sqlite3", file, sql] => {
                rusqlite::Connection::open(project.path(file)).unwrap().execute_batch(sql).unwrap();
                Printed { succeeded: true, text: String::new() }
            }
            ["cmp", first, second] => {
                let succeeded = project.read(first) == project.read(second);
                Printed { succeeded, text: String::new() }
            }
            ["curl", url] => self.request("GET", url, &Value::Null),
            ["curl", url, "-d", body] => {
                self.request("POST", url, &serde_json::from_str(body).unwrap())
            }
            ["tributary", "serve"] => {
                let daemon = self.daemon();
                Printed { succeeded: true, text: daemon.log().replace(&daemon.url, DEFAULT_URL) }
            }
            ["tributary", arguments @ .., ">", file] => {
                let ran = project.run(arguments);
                project.write(file, ran.out);
                Printed { succeeded: ran.code == 0, text: ran.err }
            }
            ["tributary", arguments @ ..] => {
                let ran = project.run(arguments);
                let text = (ran.out + &ran.err).replace("\r\n", "\n");
                Printed { succeeded: ran.code == 0, text }
            }
            _ => panic!("can't run {command}"),
        }
    }

    /// Runs a line that should fail, and checks that a failure leaves the catalog as it was.
    pub(super) fn run_refused(&self, command: &str) -> Printed {
        let before = self.project().run(&["export"]);
        let printed = self.run(command);
        // A sync's other sources, and what a failed one wrote first, are kept.
        let is_sync = command.starts_with("tributary sync ");
        if before.code == 0 && !printed.succeeded && !is_sync {
            assert_eq!(self.project().export(), before.out, "{command} changed the catalog");
        }
        printed
    }

    fn request(&self, method: &str, url: &str, body: &Value) -> Printed {
        let path = url.strip_prefix(DEFAULT_URL).expect("a page calls only its own daemon");
        let answer = self.daemon().anyone().call(method, path, body);
        Printed { succeeded: answer.code == 200, text: answer.text + "\n" }
    }
}
