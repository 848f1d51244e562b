//! `serve`, as a process of its own, and calls to it.

mod access;
mod changes;
pub(crate) mod console;
mod doors;
mod feeds;
mod follow_up;
mod limits;
mod paging;
mod races;
pub(crate) mod receiver;
mod reloading;
mod remote;
mod routes;
mod scans;
mod syncing;
mod waiting;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use serde_json::{Value, json};

use crate::project::{Project, Ran};

pub(crate) const L: &str = "projects/local/locations/global";
pub(crate) const SHOP: &str = "projects/local/locations/global/entryGroups/@shop";
pub(crate) const SYSTEM: &str = "projects/dataplex-types/locations/global";

pub(crate) struct Daemon {
    pub(crate) project: Project,
    pub(crate) url: String,
    /// Empty, unless it serves Flight.
    pub(crate) flight: String,
    child: Child,
    client: Client,
}

/// Calls with one principal's token.
#[derive(Clone, Copy)]
pub(crate) struct User<'a>(&'a Daemon, &'a str);

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) code: u16,
    pub(crate) text: String,
}

pub(crate) fn token(name: &str) -> String {
    format!("the-long-token-of-{name}")
}

/// A `[principals.NAME]` table.
pub(crate) fn principal(name: &str, roles: &[&str]) -> String {
    format!("[principals.{name}]\ntoken = \"{}\"\nroles = {roles:?}\n", token(name))
}

pub(crate) fn table(name: &str) -> String {
    format!("{SHOP}/entries/databases/main/tables/{name}")
}

/// Takes connections, and never says a word.
pub(crate) fn silent_server() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn client() -> ClientBuilder {
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let tls = rustls::ClientConfig::builder()
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth();
    Client::builder().tls_backend_preconfigured(tls).no_proxy().timeout(None)
}

impl Daemon {
    #[track_caller]
    pub(crate) fn start(project: Project) -> Self {
        let (child, [url, flight]) = Self::spawn(&project);
        Self { project, url, flight, child, client: client().build().unwrap() }
    }

    /// The sample shop, with more configuration.
    #[track_caller]
    pub(crate) fn shop(more: &str) -> Self {
        let project = Project::shop();
        project.configure(more);
        Self::start(project)
    }

    #[track_caller]
    fn spawn(project: &Project) -> (Child, [String; 2]) {
        let log = std::fs::File::create(project.path("log")).unwrap();
        let mut child = project
            .command(&["serve", "--listen", "127.0.0.1:0", "--json"])
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let line =
            line.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&project.read("log"))));
        let urls: Value = serde_json::from_str(&line.unwrap()).unwrap();
        (child, ["url", "flight"].map(|key| urls[key].as_str().unwrap_or_default().into()))
    }

    pub(crate) fn signal(&self, name: &str) {
        assert!(
            Command::new("bash")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Gives its exit status.
    pub(crate) fn stop(&mut self, signal: &str) -> Option<i32> {
        self.signal(signal);
        self.child.wait().unwrap().code()
    }

    pub(crate) fn start_again(&mut self) {
        (self.child, [self.url, self.flight]) = Self::spawn(&self.project);
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8(self.project.read("log")).unwrap()
    }

    #[track_caller]
    pub(crate) fn until(&self, mut holds: impl FnMut() -> bool) {
        let began = Instant::now();
        while !holds() {
            assert!(
                began.elapsed() < Duration::from_secs(120),
                "it never came to that:\n{}",
                self.log()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub(crate) fn user<'a>(&'a self, name: &'a str) -> User<'a> {
        User(self, name)
    }

    /// With no token.
    pub(crate) fn anyone(&self) -> User<'_> {
        User(self, "")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
        assert!(std::thread::panicking() || !self.log().contains("panicked"), "{}", self.log());
    }
}

impl User<'_> {
    /// A path is under `/v1/`, unless it starts with a slash.
    pub(crate) fn request(self, method: &str, path: &str) -> RequestBuilder {
        let url =
            format!("{}{}{path}", self.0.url, if path.starts_with('/') { "" } else { "/v1/" });
        let request = self.0.client.request(method.parse().unwrap(), url);
        if self.1.is_empty() { request } else { request.bearer_auth(token(self.1)) }
    }

    pub(crate) fn call(self, method: &str, path: &str, body: &Value) -> Answer {
        Answer::of(self.request(method, path).body(if body.is_null() {
            String::new()
        } else {
            body.to_string()
        }))
    }

    /// Whether it was answered with a success, by a daemon that may die meanwhile.
    pub(crate) fn is_granted(self, method: &str, path: &str, body: &Value) -> bool {
        self.request(method, path).body(body.to_string()).send().is_ok_and(|it| it.status() == 200)
    }

    pub(crate) fn ask(self, path: &str) -> Answer {
        self.call("GET", path, &Value::Null)
    }

    #[track_caller]
    pub(crate) fn get(self, path: &str) -> Value {
        self.ask(path).is(200).json()
    }

    #[track_caller]
    pub(crate) fn post(self, path: &str, body: Value) -> Value {
        self.call("POST", path, &body).is(200).json()
    }

    #[track_caller]
    pub(crate) fn grant(self, resource: &str, role: &str, member: &str) {
        let mut policy = self.get(&format!("{resource}:getIamPolicy"));
        policy["bindings"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "role": role, "members": [member] }));
        self.post(&format!("{resource}:setIamPolicy"), json!({ "policy": policy }));
    }

    /// What a tool of MCP answers, if that is JSON.
    #[track_caller]
    pub(crate) fn tool(self, name: &str, arguments: Value) -> Value {
        let params = json!({ "name": name, "arguments": arguments });
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let request = self.request("POST", "/mcp").header("content-type", "application/json");
        let request = request.header("accept", "application/json, text/event-stream");
        let answer = Answer::of(request.body(call.to_string())).is(200).json();
        let text = answer["result"]["content"][0]["text"].as_str().unwrap_or_default();
        text.parse().unwrap_or_else(|_| panic!("{answer}"))
    }

    /// Makes a generic entry, and gives its name.
    #[track_caller]
    fn entry(self, group: &str, id: &str) -> String {
        self.post(&format!("{group}/entries?entryId={id}"), generic());
        format!("{group}/entries/{id}")
    }

    /// Runs a command through the daemon, from a folder that has no configuration.
    #[track_caller]
    pub(crate) fn run(self, arguments: &[&str]) -> Ran {
        let mut command = self.0.project.command(arguments);
        std::fs::create_dir_all(self.0.project.path("client")).unwrap();
        Ran::of(
            command
                .current_dir(self.0.project.path("client"))
                .env("TRIBUTARY_SERVER", &self.0.url)
                .env("TRIBUTARY_TOKEN", token(self.1)),
        )
    }

    /// Gives a scan's job once it has ended.
    #[track_caller]
    fn ended(self, job: &Value) -> Value {
        let name = job["name"].as_str().unwrap();
        self.0.until(|| !self.get(name)["endTime"].is_null());
        self.get(name)
    }
}

pub(crate) fn generic() -> Value {
    json!({ "entryType": format!("{SYSTEM}/entryTypes/generic"), "aspects": { "dataplex-types.global.generic": { "data": {} } } })
}

fn related(first: &str, second: &str) -> Value {
    json!({ "entryLinkType": format!("{SYSTEM}/entryLinkTypes/related"), "entryReferences": [{ "name": first }, { "name": second }] })
}

impl Answer {
    pub(crate) fn of(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        Self {
            code: response.status().as_u16(),
            text: String::from_utf8_lossy(&response.bytes().unwrap()).into(),
        }
    }

    #[track_caller]
    pub(crate) fn is(self, code: u16) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no `{text}` in {}", self.text);
        self
    }

    #[track_caller]
    fn never_says(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "`{text}` in {}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}
