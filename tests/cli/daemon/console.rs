//! The web console over plain HTTP: its headers, its cookie, and who sees what. `tests/console` has it in a browser.

use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;

use super::{Answer, Daemon, L, SHOP, User, principal, table, token};
use crate::project::Project;

/// A client that follows no redirect.
fn visit(daemon: &Daemon, path: &str, cookie: &str, form: Option<&str>) -> Response {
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

fn submit(user: User<'_>, path: &str, form: &str) -> Answer {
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
