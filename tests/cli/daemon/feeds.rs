//! Feeds: what they deliver, to whom, and what becomes of them when either side fails.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::receiver::{Receiver, SECRET, briefly, changes_in, is_signed};
use super::{Daemon, L, SHOP, SYSTEM, User, principal};
use crate::fake::http::{Reply, reply};
use crate::project::Project;

fn delivery(user: User<'_>, id: &str) -> Value {
    user.get(&format!("{L}/metadataFeeds/{id}"))["delivery"].take()
}

#[track_caller]
fn drain(user: User<'_>, ids: &[&str]) {
    user.0.until(|| ids.iter().all(|id| delivery(user, id)["backlog"] == 0));
}

#[test]
fn a_feed_tells_of_schema_changes_and_links_and_who_made_them_as_its_filters_say() {
    let project = Project::sqlite(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, old TEXT, size INTEGER); CREATE TABLE b (x)",
    );
    project.sync(0);
    let [all, schemas, links, gone, elsewhere] = [(); 5].map(|()| Receiver::start());
    project.configure(
        &[
            all.feed("all", "auth = { type = \"bearer\", token = \"open-sesame\" }"),
            schemas.feed("schemas", "aspect_types = [\"schema\"]\nchange_types = [\"update\"]"),
            links.feed("links", "link_types = [\"schema-join\"]"),
            gone.feed(
                "gone",
                "sources = [\"db\"]\nchange_types = [\"DELETE\"]\nresources = [\"entry\"]",
            ),
            elsewhere.feed("elsewhere", "projects = [\"other\"]"),
        ]
        .concat(),
    );
    // What happens while no daemon runs is delivered by the next one.
    project.sql("DROP TABLE a; CREATE TABLE a (id INTEGER PRIMARY KEY, size TEXT, new BLOB); CREATE TABLE c (a_id INTEGER REFERENCES a)");
    project.sync(0);
    let daemon = Daemon::start(project);
    daemon.project.describe("c", "Nobody's business");
    daemon.project.sql("DROP TABLE b");
    daemon.project.sync(0);
    drain(daemon.anyone(), &["all", "schemas", "links", "gone", "elsewhere"]);

    assert_eq!(
        briefly(&all.taken()),
        ["UPDATE a", "CREATE c", "CREATE link", "UPDATE c", "DELETE b"]
    );
    assert_eq!(all.taken()[3]["actor"], "user:tester");
    assert_eq!(all.taken()[3]["createdAspects"], json!([format!("{SYSTEM}/aspectTypes/overview")]));
    for request in all.server.requests() {
        assert!(is_signed(&request, SECRET.as_bytes()) && !request.body.contains("business"));
        assert_eq!(
            [&*request.target, request.header("authorization")],
            ["/hidden?key=hidden", "Bearer open-sesame"]
        );
    }
    let [change] = &schemas.taken()[..] else { panic!("{:?}", schemas.taken()) };
    assert_eq!(change["actor"], "source:db");
    assert_eq!(change["addedColumns"], json!([{ "name": "new", "dataType": "BLOB" }]));
    assert_eq!(change["removedColumns"], json!([{ "name": "old", "dataType": "TEXT" }]));
    assert_eq!(
        change["retypedColumns"],
        json!([{ "name": "size", "dataType": "TEXT", "previousDataType": "INTEGER" }])
    );
    assert_eq!([briefly(&links.taken()), briefly(&gone.taken())], [["CREATE link"], ["DELETE b"]]);
    assert!(elsewhere.server.requests().is_empty());
    daemon
        .anyone()
        .ask(&format!("{L}/metadataFeeds"))
        .is(200)
        .never_says("hidden")
        .never_says(SECRET);
}

#[test]
fn a_dead_receiver_delays_only_its_own_feed_shows_in_the_metrics_and_loses_nothing_to_retention() {
    let is_dead = Arc::new(AtomicBool::new(true));
    let flag = is_dead.clone();
    let dead = Receiver::refusing(move |_| flag.load(Ordering::Relaxed).then(|| reply(500, "")));
    let (stuck, well) = (Receiver::refusing(|_| Some(Reply::Hang)), Receiver::start());
    let feeds = [dead.feed("dead", ""), stuck.feed("stuck", ""), well.feed("well", "")];
    let mut daemon = Daemon::shop(&format!("[retention]\nchanges = \"1s\"\n{}", feeds.concat()));
    for table in ["orders", "customers"] {
        daemon.project.describe(table, "New");
    }
    drain(daemon.anyone(), &["well"]);
    daemon.until(|| {
        delivery(daemon.anyone(), "dead")["error"] == "the receiver answered 500"
            && daemon.anyone().ask("changes?after=0").code != 200
    });
    daemon
        .anyone()
        .ask("/metrics")
        .says(&format!("tributary_feed_backlog{{feed=\"{L}/metadataFeeds/dead\"}} 2"))
        .says(&format!("tributary_feed_events_total{{feed=\"{L}/metadataFeeds/well\"}} 2"))
        .never_says(&format!("tributary_feed_failures_total{{feed=\"{L}/metadataFeeds/dead\"}} 0"));
    assert!(!daemon.log().contains("hidden"));
    assert_eq!(daemon.stop("TERM"), Some(0));
    is_dead.store(false, Ordering::Relaxed);
    daemon.start_again();
    drain(daemon.anyone(), &["dead"]);
    assert_eq!(dead.taken(), well.taken());
}

#[test]
fn a_receiver_that_wants_less_at_once_gets_it_and_a_redirect_is_not_followed() {
    let small =
        Receiver::refusing(|request| (changes_in(request).len() > 2).then(|| reply(413, "")));
    let other = Receiver::start();
    let location = other.server.url.clone();
    let moved = Receiver::refusing(move |_| Some(reply(307, "").with("location", &location)));
    let daemon = Daemon::shop(&[small.feed("small", ""), moved.feed("moved", "")].concat());
    for id in ["small", "moved"] {
        daemon.anyone().post(&format!("{L}/metadataFeeds/{id}:seek"), json!({ "after": "oldest" }));
    }
    drain(daemon.anyone(), &["small"]);
    assert_eq!(small.taken(), daemon.project.changes(&[]));
    daemon.until(|| delivery(daemon.anyone(), "moved")["error"].to_string().contains("redirects"));
    assert!(other.server.requests().is_empty());
}

#[test]
fn a_feed_from_the_api_goes_only_where_the_configuration_allows_with_what_its_owner_may_see() {
    let (allowed, denied) = (Receiver::start(), Receiver::start());
    let serve = |hosts: &str| {
        format!("allow_hosts = [{hosts}]\nallow_topics = [\"projects/p/topics/ok-*\"]")
    };
    let hosts = serve(&format!("\"{}\"", allowed.server.address));
    let daemon = Daemon::shop(&format!(
        "[entry_groups.bi]\n{}{}[serve.feeds]\nsecret = \"{SECRET}\"\n{hosts}",
        principal("admin", &["admin"]),
        principal("sam", &["metadataFeedOwner"])
    ));
    let (admin, sam, bi) =
        (daemon.user("admin"), daemon.user("sam"), format!("{L}/entryGroups/bi"));
    admin.grant(&bi, "catalogViewer", "user:sam");
    let (create, name) =
        (format!("{L}/metadataFeeds?metadataFeedId=it"), format!("{L}/metadataFeeds/it"));
    let to =
        |key: &str, target: &str| json!({ "scope": { "organizationLevel": true }, key: target });
    sam.call("POST", &create, &to("webhook", &denied.server.url)).is(403).says("allow_hosts");
    sam.call("POST", &create, &to("pubsubTopic", "projects/p/topics/other"))
        .is(403)
        .says("allow_topics");
    let disguised = format!("http://{}@{}", allowed.server.address, denied.server.address);
    sam.call("POST", &create, &to("webhook", &disguised)).is(400).says("no login");
    sam.post(&create, to("webhook", &allowed.server.url));
    sam.call("PATCH", &name, &json!({ "webhook": denied.server.url })).is(403);

    daemon.project.describe("orders", "Not for Sam");
    admin.entry(&bi, "report");
    drain(sam, &["it"]);
    assert_eq!(briefly(&allowed.taken()), ["CREATE report"]);
    let secret = sam.get(&format!("{name}:getSecret"))["secret"].take();
    let key = BASE64_STANDARD.decode(&secret.as_str().unwrap()["whsec_".len()..]).unwrap();
    assert!(is_signed(&allowed.server.requests()[0], &key));
    admin.grant(SHOP, "catalogViewer", "user:sam");
    daemon.project.describe("orders", "Now for Sam");
    daemon.until(|| briefly(&allowed.taken()) == ["CREATE report", "UPDATE orders"]);

    // Nobody else can make it deliver more, nor lend it their rights by the way.
    admin
        .call("PATCH", &name, &json!({ "scope": { "entryGroups": ["shop"] } }))
        .is(403)
        .says("sam");
    admin.call("PATCH", &name, &json!({ "labels": { "team": "bi" } })).is(200);
    assert_eq!(delivery(sam, "it")["owner"], "sam");

    // A host that is taken off the list gets no more.
    let config = String::from_utf8(daemon.project.read("catalog.toml")).unwrap();
    daemon.project.write("catalog.toml", config.replace(&hosts, &serve("")));
    daemon.until(|| sam.ask(&format!("{name}:getSecret")).code == 403);
    admin.entry(&bi, "late");
    daemon.until(|| delivery(sam, "it")["state"] == "failing");
    assert!(allowed.taken().len() == 2 && denied.server.requests().is_empty());
}

#[test]
fn a_feed_from_the_api_follows_a_renamed_source_and_a_declared_one_is_pointed_out() {
    let (made, declared) = (Receiver::start(), Receiver::start());
    let daemon = Daemon::shop(&format!(
        "{}[serve.feeds]\nsecret = \"{SECRET}\"\nallow_hosts = [\"{}\"]",
        declared.feed("own", "sources = [\"shop\"]"),
        made.server.address
    ));
    let feed = json!({ "scope": { "entryGroups": [SHOP] }, "filters": { "resources": ["entry"] }, "webhook": made.server.url });
    daemon.anyone().post(&format!("{L}/metadataFeeds?metadataFeedId=it"), feed);
    daemon.project.run(&["source", "rename", "shop", "store"]).exits(0).says("and [feeds.own]");
    daemon.project.describe("orders", "Afterwards");
    daemon.until(|| briefly(&made.taken()) == ["UPDATE orders"]);
}

#[test]
fn a_feed_keeps_its_place_without_its_secret_or_its_declaration_until_it_is_pruned() {
    let (project, receiver) = (Project::shop(), Receiver::start());
    let plain = String::from_utf8(project.read("catalog.toml")).unwrap();
    project.configure(&receiver.feed("it", "").replace(SECRET, "${file:secret}"));
    project.run(&["apply", "--dry-run"]).exits(0).says("+ feed it");
    project.run(&["check"]).exits(0).says("the feed `it` can't deliver: can't read");
    project.run(&["apply"]).exits(0).says("+ feed it");
    project.describe("orders", "Meanwhile");
    let daemon = Daemon::start(project);
    let user = daemon.anyone();
    daemon.until(|| delivery(user, "it")["state"] == "failing");
    daemon.project.write("secret", SECRET);
    daemon.until(|| briefly(&receiver.taken()) == ["UPDATE orders"]);
    user.call("DELETE", &format!("{L}/metadataFeeds/it"), &Value::Null).is(400).says("[feeds]");

    daemon.project.write("catalog.toml", plain);
    daemon.until(|| delivery(user, "it")["state"] == "orphaned");
    daemon.project.run(&["apply"]).exits(0).says("metadataFeeds/it is no longer declared");
    daemon.project.run(&["apply", "--prune"]).exits(0).says("- feed it");
    user.ask(&format!("{L}/metadataFeeds/it")).is(404);
}

#[test]
fn a_mistake_in_a_feed_is_named_with_its_place_and_without_its_secrets() {
    let hook =
        format!("[feeds.it]\nwebhook = \"http://127.0.0.1:1/hidden\"\nsecret = \"{SECRET}\"");
    for (table, why) in [
        ("[feeds.it]".into(), "either a `webhook` or a `pubsub_topic`"),
        ("[feeds.it]\nwebhook = \"http://127.0.0.1:1/hidden\"".into(), "needs a `secret`"),
        ("[feeds.it]\npubsub_topic = \"changes\"".into(), "projects/PROJECT/topics/TOPIC"),
        (hook.replace("feeds.it", "feeds.It"), "an id is up to 63"),
        (hook.replace("http:", "ftp:"), "an http or https URL"),
        (hook.replace(SECRET, "hidden"), "at least 16 bytes"),
        (format!("{hook}\nchange_types = [\"drop\"]"), "create, update or delete"),
        (format!("{hook}\nentry_types = [\"a/b\"]"), "projects/P/locations/L/entryTypes/ID"),
        (format!("{hook}\nentry_type = []"), "did you mean `entry_types`"),
        ("[serve.feeds]\nsecret = \"hidden\"".into(), "at least 16 bytes"),
        ("[serve.feeds]\nsecert = \"hidden\"".into(), "did you mean `secret`"),
        ("[serve]\nfeeds.secret = \"hidden\"".into(), "at least 16 bytes"),
        ("[serve.feeds]\nallow_hosts = [\"*\"]".into(), "HOST:PORT"),
    ] {
        let project = Project::of("sqlite:db.sqlite");
        project.configure(&table);
        project.run(&["check"]).exits(2).says(why).says("catalog.toml:").never_says("hidden");
    }
    let project = Project::shop();
    project.configure(&format!("{hook}\nsources = [\"shpo\"]"));
    project.run(&["check"]).exits(0).says("the feed `it` may match nothing").says("`shop`");
}

#[test]
fn killed_at_random_with_a_receiver_that_fails_at_random_it_delivers_just_what_was_committed() {
    let (dice, mut random) =
        (Mutex::new(fastrand::Rng::with_seed(8)), fastrand::Rng::with_seed(80));
    let receiver = Receiver::refusing(move |_| match dice.lock().unwrap().u8(..10) {
        0 => Some(reply(503, "")),
        1 => Some(Reply::Raw("")),
        2 => Some(Reply::Raw("HTTP/1.1 2")),
        _ => None,
    });
    let project =
        Project::sqlite("PRAGMA journal_mode = WAL; CREATE TABLE first (id INTEGER PRIMARY KEY)");
    project
        .configure(&format!("schedule = \"20ms\"\n[entry_groups.bi]\n{}", receiver.feed("it", "")));
    let (mut daemon, mut made) = (Daemon::start(project), 0);
    for _ in 0..12 {
        // Without this, a slow machine would be killed before it has done anything.
        let before = daemon.anyone().get("changes?after=latest")["cursor"].take();
        let mut has_moved = false;
        while !has_moved || random.u8(..4) > 0 {
            made += 1;
            let tables = (0..random.u8(1..20))
                .map(|n| format!("CREATE TABLE t{made}_{n} (id INTEGER REFERENCES first);"));
            let tables: String = tables.collect();
            daemon.project.sql(&format!("PRAGMA busy_timeout = 60000; BEGIN; {tables} DROP TABLE IF EXISTS t{}_0; ALTER TABLE first ADD c{made}; COMMIT", made - 1));
            has_moved = daemon.anyone().get("changes?after=latest")["cursor"] != before;
            // One of these is committed, and the other is taken back halfway.
            daemon.anyone().entry(&format!("{L}/entryGroups/bi"), &format!("e{made}"));
            daemon
                .anyone()
                .post(&format!("{L}/entryGroups?entryGroupId=never&validateOnly=true"), json!({}));
            std::thread::sleep(Duration::from_millis(random.u64(..120)));
        }
        daemon.stop("KILL");
        daemon.start_again();
    }
    let is_whole = || {
        daemon
            .anyone()
            .ask(&format!("{L}/entryGroups/@db/entries/databases/main/tables/t{made}_0"))
            .code
            == 200
    };
    daemon.until(is_whole);
    daemon.until(|| {
        delivery(daemon.anyone(), "it")["backlog"] == 0
            && receiver.taken().last() == daemon.project.changes(&[]).last()
    });
    daemon.stop("KILL");

    let committed = daemon.project.changes(&[]);
    let (mut seen, mut firsts) = (BTreeSet::new(), receiver.taken());
    firsts.retain(|change| seen.insert(change["sequence"].as_i64()));
    assert!(
        committed.len() > 100 && firsts == committed,
        "{} of {}",
        firsts.len(),
        committed.len()
    );
    let committed: BTreeSet<String> = committed.iter().map(Value::to_string).collect();
    let sent: Vec<Value> = receiver.server.requests().iter().flat_map(changes_in).collect();
    assert!(
        sent.len() > committed.len()
            && sent.iter().all(|change| committed.contains(&change.to_string()))
    );
}

#[test]
fn a_feed_whose_receiver_stays_away_holds_the_log_only_so_long_and_then_says_what_it_lost() {
    let is_dead = Arc::new(AtomicBool::new(true));
    let flag = is_dead.clone();
    let dead = Receiver::refusing(move |_| flag.load(Ordering::Relaxed).then(|| reply(500, "")));
    let retention = "[retention]\nchanges = \"1s\"\nundelivered = \"1s\"";
    let daemon = Daemon::shop(&format!("{retention}\n{}", dead.feed("dead", "")));
    let user = daemon.anyone();
    for table in ["orders", "customers"] {
        daemon.project.describe(table, "New");
    }
    daemon.until(|| briefly(&daemon.project.changes(&[])) == ["UPDATE customers"]);
    daemon.until(|| daemon.log().contains("a feed has lost changes"));
    is_dead.store(false, Ordering::Relaxed);
    let status = delivery(user, "dead");
    assert_eq!(status["state"], "failing");
    assert!(status["error"].as_str().unwrap().contains("retention.undelivered"), "{status}");

    daemon.project.write("catalog.toml", {
        let configuration = String::from_utf8(daemon.project.read("catalog.toml")).unwrap();
        configuration.replace(retention, "")
    });
    daemon.until(|| daemon.log().contains("reloaded the configuration"));
    user.post(&format!("{L}/metadataFeeds/dead:seek"), json!({ "after": "oldest" }));
    daemon.project.describe("products", "New");
    daemon.until(|| briefly(&dead.taken()).contains(&"UPDATE products".into()));
    assert!(!briefly(&dead.taken()).contains(&"UPDATE orders".into()));
}
