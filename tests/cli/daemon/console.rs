//! The web console over plain HTTP: its headers, its cookie, and who sees what. `tests/console` has it in a browser.

use std::collections::BTreeSet;

use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use serde_json::json;

use super::{Answer, Daemon, L, SHOP, User, principal, table, token};
use crate::project::Project;

/// A client that follows no redirect.
pub(crate) fn visit(daemon: &Daemon, path: &str, cookie: &str, form: Option<&str>) -> Response {
    let client: Client = super::client().redirect(Policy::none()).build().unwrap();
    let request = match form {
        Some(form) => client.post(format!("{}{path}", daemon.url)).body(form.to_owned()),
        None => client.get(format!("{}{path}", daemon.url)),
    };
    request.header("cookie", cookie).header("origin", &daemon.url).send().unwrap()
}

fn header(response: &Response, name: &str) -> String {
    response.headers()[name].to_str().unwrap().into()
}

/// Gives the cookie.
pub(crate) fn sign_in(daemon: &Daemon, token: &str) -> String {
    let answer = visit(daemon, "/sign-in", "", Some(&format!("token={token}")));
    header(&answer, "set-cookie").split(';').next().unwrap().into()
}

pub(crate) fn is_signed_in(daemon: &Daemon, cookie: &str) -> bool {
    visit(daemon, "/", cookie, None).status() == 200
}

/// The values of an attribute in a page.
fn attributes<'a>(page: &'a str, start: &'a str) -> impl Iterator<Item = String> + 'a {
    page.split(start).skip(1).map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"))
}

/// Opens every page that links lead to, and gives their text. None may be refused.
fn crawl(user: User<'_>) -> String {
    let (mut seen, mut waiting, mut all) = (BTreeSet::new(), vec!["/".to_owned()], String::new());
    while let Some(address) = waiting.pop() {
        let page = user.ask(&address);
        assert_eq!(page.code, 200, "{address}");
        let links = attributes(&page.text, " href=\"/")
            .map(|path| format!("/{}", path.split('#').next().unwrap()));
        // The graph and the filters of a search have addresses without end.
        let is_plain = |link: &String| link.matches('=').count() < 2;
        waiting.extend(links.filter(is_plain).filter(|link| seen.insert(link.clone())));
        all += &page.text;
    }
    all
}

/// The version that the form at this address is opened on.
pub(crate) fn form_version(user: User<'_>, path: &str) -> String {
    attributes(&user.ask(path).text, "name=\"version\" value=\"").next().unwrap_or_default()
}

pub(crate) fn submit(user: User<'_>, path: &str, form: &str) -> Answer {
    Answer::of(user.request("POST", path).header("origin", &user.0.url).body(form.to_owned()))
}

#[test]
fn a_cookie_opens_only_pages_and_lapses_with_its_token() {
    let project = Project::shop();
    project.write("token", token("sam"));
    project.configure("[principals.sam]\ntoken = \"${file:token}\"\nroles = [\"admin\"]");
    let daemon = Daemon::start(project);
    assert_eq!(header(&visit(&daemon, "/?q=a", "", None), "location"), "/sign-in?next=/%3Fq%3Da");

    let form = format!("token={}", token("sam"));
    let sign_in = |next: &str| visit(&daemon, &format!("/sign-in?next={next}"), "", Some(&form));
    for elsewhere in ["//example.com", "/%5Cexample.com", "/%09/example.com", "https://example.com"]
    {
        assert_eq!(header(&sign_in(elsewhere), "location"), "/");
    }
    let line = header(&sign_in("/"), "set-cookie");
    assert!(line.contains("HttpOnly; SameSite=Lax") && !line.contains(&token("sam")), "{line}");
    let cookie = line.split(';').next().unwrap();
    let page = visit(&daemon, "/", cookie, None);
    assert_eq!(page.status(), 200);
    assert!(
        header(&page, "content-security-policy")
            .starts_with("default-src 'none'; script-src 'self';")
    );
    assert_eq!(visit(&daemon, &format!("/v1/{SHOP}"), cookie, None).status(), 401);
    assert_eq!(visit(&daemon, "/", &cookie.replacen('.', ".9", 1), None).status(), 303);

    daemon.project.write("token", token("another"));
    daemon.until(|| visit(&daemon, "/", cookie, None).status() == 303);
    let late = visit(&daemon, "/glossary", cookie, Some("called=A+long+thought")).text().unwrap();
    assert!(late.contains("Nothing was saved") && late.contains("A long thought"), "{late}");
}

#[test]
fn signing_out_ends_the_session_of_a_copied_cookie_and_no_other() {
    let mut daemon = Daemon::shop(&principal("sam", &["admin"]));
    let [copied, other] = [(); 2].map(|()| sign_in(&daemon, &token("sam")));
    assert!(is_signed_in(&daemon, &copied));
    visit(&daemon, "/sign-out", &copied, Some(""));
    assert_eq!(visit(&daemon, "/glossary", &copied, Some("called=Words")).status(), 401);
    daemon.stop("TERM");
    daemon.start_again();
    assert!(!is_signed_in(&daemon, &copied) && is_signed_in(&daemon, &other));
}

#[test]
fn changing_a_token_back_revives_no_session() {
    let project = Project::shop();
    project.write("token", token("sam"));
    project.configure("[principals.sam]\ntoken = \"${file:token}\"\nroles = [\"admin\"]");
    project.configure(&principal("kim", &["admin"]));
    let mut daemon = Daemon::start(project);
    let [first, kims] = ["sam", "kim"].map(|name| sign_in(&daemon, &token(name)));
    for name in ["another", "sam"] {
        daemon.project.write("token", token(name));
        daemon.until(|| daemon.user(name).ask("/").text.contains("Sign out"));
    }
    assert!(!is_signed_in(&daemon, &first));

    let second = sign_in(&daemon, &token("sam"));
    for name in ["another", "sam"] {
        daemon.stop("TERM");
        daemon.project.write("token", token(name));
        daemon.start_again();
    }
    assert!(!is_signed_in(&daemon, &second) && is_signed_in(&daemon, &kims));
}

#[test]
fn a_session_is_in_no_backup_export_or_log_and_the_store_has_no_cookie() {
    let daemon = Daemon::shop(&principal("sam", &["admin"]));
    let project = &daemon.project;
    let before = (project.export(), project.changes(&[]));
    let cookie = sign_in(&daemon, &token("sam"));
    assert_eq!((project.export(), project.changes(&[])), before);
    assert!(!project.stores(cookie.rsplit('.').next().unwrap()) && !project.stores(&token("sam")));

    let restored = Project::embedded();
    restored.write("catalog.toml", principal("sam", &["admin"]));
    std::fs::create_dir(restored.path(".tributary")).unwrap();
    project.run(&["backup", &restored.store()]).exits(0);
    assert!(is_signed_in(&daemon, &cookie) && !is_signed_in(&Daemon::start(restored), &cookie));
}

#[test]
fn a_form_that_is_sent_twice_is_saved_once() {
    let daemon = Daemon::shop("");
    let (anyone, orders) = (daemon.anyone(), format!("/{}", table("orders")));
    let sales = format!("/{L}/glossaries/sales");
    let term = format!("{L}/entryGroups/@dataplex/entries{sales}/terms/revenue");
    let twice = |path: &str, form: &str| {
        let version = form_version(anyone, path);
        for _ in 0..2 {
            submit(anyone, path, &format!("{form}&version={version}"))
                .is(200)
                .never_says("Nothing was changed");
        }
    };
    twice(&format!("{orders}?edit=overview"), "about=aspect&do=save&f.1=Mine");
    assert_eq!(daemon.project.description("orders").unwrap(), "Mine");
    twice(&format!("{orders}?edit=overview"), "about=aspect&do=remove");
    twice("/glossary?write=glossary", "called=Sales");
    twice(&format!("{sales}?write=term"), "about=glossary&called=Revenue");
    twice(&format!("{sales}/terms/revenue?write=own"), "about=glossary&called=Income");
    assert_eq!(anyone.get(&format!("{}/terms", &sales[1..]))["terms"].as_array().unwrap().len(), 1);
    twice(&orders, &format!("about=term&do=attach&term={term}"));
    twice(&orders, &format!("about=term&do=detach&term={term}"));

    let query = "about=insights&do=save&question=How+many";
    twice(&orders, &format!("{query}&query=new&sql=SELECT+1"));
    let page = anyone.ask(&format!("{orders}?tab=insights")).text;
    let id = attributes(&page, "name=\"query\" value=\"").next().unwrap();
    twice(&orders, &format!("{query}&query={id}&sql=SELECT+2"));
    assert_eq!(
        daemon.project.aspect("orders", "queries")["queries"],
        json!([{ "description": "How many", "source": "USER", "sql": "SELECT 2" }])
    );
}

#[test]
fn a_run_that_waits_on_a_lock_is_cancelled() {
    let project = Project::embedded().with_shop();
    // With so long a wait, a run that does not hear the request outlasts the test's patience.
    project.configure("limits.connect_timeout = \"30m\"");
    let daemon = Daemon::start(project);
    let lock = |file: &str| {
        let holder = rusqlite::Connection::open(daemon.project.path(file)).unwrap();
        holder.execute_batch("BEGIN EXCLUSIVE").map(|()| holder).unwrap()
    };
    let (anyone, _source) = (daemon.anyone(), lock("shop.db"));
    let run = anyone.post(&format!("{L}/sources/shop:run"), json!({}))["name"].take();
    let run = run.as_str().unwrap();
    anyone.ask("/sources").says("Cancel the run");
    // Nothing shows that it has reached the lock. If it has not, it stops all the same.
    std::thread::sleep(std::time::Duration::from_secs(1));

    // While the store is locked too, the run can't write its report.
    let store = lock(&daemon.project.store());
    let cancel = || submit(anyone, "/sources", &format!("do=cancel&name={run}")).is(200);
    cancel().says(">Cancelling<");
    assert_eq!(anyone.get(run)["progress"]["cancelling"], true);
    drop(store);
    daemon.until(|| anyone.get(run)["status"] == "cancelled");
    cancel().says(">Cancelled<").never_says("Nothing was changed");
}

#[test]
fn only_what_works_is_offered() {
    let project = Project::sqlite("CREATE TABLE orders (id INTEGER PRIMARY KEY)");
    project.configure("[aspect_types.contract]\nfields.owner = \"string\"");
    project.configure(&principal("admin", &["admin"]));
    project.configure(&principal("linker", &["catalogViewer"]));
    for name in ["viewer", "operator", "blind"] {
        project.configure(&principal(name, &[]));
    }
    project.sync(0);
    project.run(&["aspect", "set", "orders", "contract", r#"{"owner": "Sam"}"#]).exits(0);
    project.run(&["glossary", "add", "sales"]).exits(0);
    project.run(&["glossary", "add", "sales/revenue"]).exits(0);
    project.run(&["link", "add", "definition", "orders", "term:sales/revenue"]).exits(0);
    let daemon = Daemon::start(project);
    let (admin, group) = (daemon.user("admin"), format!("{L}/entryGroups/@db"));
    for (role, name) in [
        ("dataplex.catalogViewer", "viewer"),
        ("dataplex.catalogViewer", "operator"),
        ("tributary.syncOperator", "operator"),
        ("tributary.syncOperator", "blind"),
        ("dataplex.entryOwner", "linker"),
    ] {
        admin.grant(&group, &format!("roles/{role}"), &format!("user:{name}"));
    }
    let buttons = |name| -> BTreeSet<String> {
        attributes(&crawl(daemon.user(name)), "name=\"do\" value=\"").collect()
    };
    assert_eq!(buttons("viewer"), BTreeSet::new());
    assert_eq!(buttons("operator"), ["sync".into()].into());
    assert_eq!(buttons("blind"), ["sync".into()].into());
    // Linking takes the right to use the term too.
    assert_eq!(buttons("linker"), ["save".into()].into());

    let run = format!("/{L}/sources/db/runs/1");
    daemon.user("operator").ask(&run).says("db.main.orders");
    daemon.user("blind").ask(&run).says("catalogViewer").never_says("orders");
}

#[test]
fn only_an_admin_is_shown_what_is_wrong_with_the_configuration() {
    let daemon =
        Daemon::shop(&(principal("admin", &["admin"]) + &principal("sam", &["syncViewer"])));
    daemon.project.configure("[sourcez.crm]");
    daemon.until(|| daemon.user("admin").ask("/sources").text.contains("sourcez"));
    daemon.user("sam").ask("/sources").says("The configuration has changed").never_says("sourcez");
}

#[test]
fn a_form_must_say_that_it_comes_from_the_console() {
    let daemon = Daemon::shop(&principal("admin", &["admin"]));
    let request = || daemon.user("admin").request("POST", "/glossary").body("called=Words");
    Answer::of(request()).is(403);
    Answer::of(request().header("origin", "http://127.0.0.1:1")).is(403);
    Answer::of(request().header("origin", &daemon.url).header("sec-fetch-site", "same-site"))
        .is(403);
    daemon.project.run(&["ls"]).never_says("words");
    Answer::of(request().header("sec-fetch-site", "same-origin")).is(200);
    daemon.project.run(&["ls"]).says("glossary:words");
}

#[test]
fn pages_and_forms_keep_each_caller_to_their_rights() {
    let project = Project::shop();
    project.sql("CREATE TABLE secrets (id INTEGER PRIMARY KEY)");
    project.configure("insights.sample_rows = 100\n[sources.vault]\nconnector = \"sql\"\nurl = \"sqlite:db.sqlite\"");
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    project.sync(0);
    project.run(&["insights", "shop", "--publish"]).exits(0);
    project.run(&["join", "add", "orders@id", "secrets@id"]).exits(0);
    project.run(&["join", "reject", "orders@total", "secrets@id"]).exits(0);
    let daemon = Daemon::start(project);
    let (admin, sam, orders) =
        (daemon.user("admin"), daemon.user("sam"), format!("/{}", table("orders")));
    admin.grant(SHOP, "roles/dataplex.catalogViewer", "user:sam");

    let tabs = ["", "?tab=relationships", "?tab=links", "?tab=history"]
        .map(|tab| format!("{orders}{tab}"));
    for path in tabs.into_iter().chain(["/?q=id".into(), format!("/{SHOP}?tab=relationships")]) {
        admin.ask(&path).is(200).says("secrets");
        sam.ask(&path).is(200).never_says("secrets").never_says("vault");
    }
    admin.ask(&format!("{orders}?column=status")).says("delivered");
    sam.ask(&format!("{orders}?column=status")).is(200).never_says("delivered");
    for path in [
        format!("/{L}/entryGroups/@vault"),
        format!("/tree?of={L}/entryGroups/@vault"),
        format!("/{L}/sources/shop"),
    ] {
        sam.ask(&path).is(403);
    }

    let (before, reviews) = (daemon.project.export(), table("reviews"));
    for (path, form) in [
        (format!("{orders}?edit=overview"), "about=aspect&do=save&f.1=Mine".into()),
        (orders.clone(), "about=insights&do=publish".into()),
        (orders.clone(), "about=insights&do=manage&aspect=queries".into()),
        (
            orders.clone(),
            format!("about=join&do=confirm&source={reviews}&target={reviews}&from=id&to=id"),
        ),
        (orders.clone(), format!("about=curation&entry={}&column=gone&to=id", &orders[1..])),
        ("/sources".into(), format!("do=sync&name={L}/sources/shop")),
        ("/glossary".into(), "called=Mine".into()),
    ] {
        submit(sam, &path, &form).is(403);
    }
    assert_eq!(daemon.project.export(), before);
}

#[test]
fn a_wrong_address_gets_a_page_that_says_why() {
    let daemon = Daemon::shop("");
    let (anyone, orders) = (daemon.anyone(), table("orders"));
    anyone.ask("/nowhere").is(404).says("the API is under /v1/");
    anyone.ask(&format!("/{orders}?column=totl")).is(404).says("did you mean <code>total</code>");
    anyone.ask(&format!("/{orders}?edit=schema")).is(403);
    anyone.ask(&format!("/{orders}?tab=insights&scan=gone")).is(200).says("no longer kept");
    anyone.ask(&format!("/{orders}?tab=history&page=99999999999&tables=0")).is(200);
    anyone.ask("/%FF").is(400);
    daemon.project.run(&["aspect", "set", "orders", "overview", r#"{"content": "Kept"}"#]).exits(0);
    rusqlite::Connection::open(daemon.project.path("shop.db"))
        .unwrap()
        .execute_batch("ALTER TABLE orders RENAME TO sales")
        .unwrap();
    daemon.project.run(&["sync"]).exits(0);
    anyone.ask(&format!("/{orders}")).is(200).says("This is gone").says("Kept");
}
