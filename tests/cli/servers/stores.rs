//! What only a PostgreSQL store has, and moving a catalog between the two kinds.

use serde_json::json;

use super::{Postgres, as_user, assert_same, setting};
use crate::daemon::receiver::{Receiver, briefly};
use crate::daemon::{Daemon, L, SHOP, principal, table};
use crate::database::Database;
use crate::project::Project;

#[test]
#[ignore = "needs servers"]
fn a_catalog_moves_to_postgres_and_back_with_its_history_policies_and_cursors() {
    let (project, receiver) = (Project::embedded().with_shop(), Receiver::start());
    project.configure(
        &[principal("ops", &["admin"]), principal("sam", &[]), receiver.feed("all", "")].concat(),
    );
    let database = Database::create(&setting("TEST_POSTGRES"));
    let daemon = Daemon::start(project.peer());
    daemon.user("ops").grant(SHOP, "roles/dataplex.catalogViewer", "user:sam");
    project.describe("orders", "Delivered");
    daemon.until(|| {
        let feed = daemon.user("ops").get(&format!("{L}/metadataFeeds/all"));
        feed["delivery"]["backlog"] == 0
            && briefly(&receiver.taken()).contains(&"UPDATE orders".into())
    });
    project.run(&["migrate", "--to", &database.url]).exits(1).says("stop it first");
    drop(daemon);
    project.describe("customers", "Not yet delivered");
    project.run(&["migrate", "--to", &database.url]).exits(0).never_says(":test@");
    project.run(&["sync"]).exits(1).says("moved its catalog to postgres").never_says(":test@");
    project.run(&["migrate", "--undo"]).exits(0);
    project.run(&["migrate", "--to", &database.url]).exits(1).says("already holds a catalog");

    let (mut moved, back) = (project.peer(), project.peer());
    (moved.env, moved.database) = (Vec::new(), Some(database));
    moved.run(&["migrate", "--to", &back.path("back.db").display().to_string()]).exits(0);
    let mut back = back;
    back.env = vec![("TRIBUTARY_STORE", "back.db".into())];
    for copy in [&moved, &back] {
        copy.run(&["verify"]).exits(0);
        assert_same(&copy.export(), &project.export());
        for command in [&["history", "shop"][..], &["runs"], &["search", "delivered"]] {
            assert_eq!(copy.json(command), project.json(command));
        }
    }
    let delivered = receiver.taken().len();
    moved.run(&["migrate", "--undo"]).exits(0);
    let daemon = Daemon::start(moved);
    daemon.user("sam").get(&table("orders"));
    daemon.until(|| receiver.taken().len() > delivered);
    assert_eq!(briefly(&receiver.taken()[delivered..]), ["UPDATE customers"]);
}

#[test]
#[ignore = "needs servers"]
fn a_store_needs_only_a_schema_of_its_own_and_leaves_anothers_alone() {
    let (server, _) = Postgres::create(
        "tenant",
        "CREATE ROLE tenant LOGIN PASSWORD 'a-secret'; CREATE SCHEMA tributary AUTHORIZATION tenant; CREATE TABLE tributary.theirs ()",
    );
    let project = Project::sqlite("CREATE TABLE t (x)");
    let keep_in = |login: &str| {
        project.source(
            "sqlite:db.sqlite",
            &format!("[catalog]\nstore = '{}'", as_user(&server.url, login)),
        )
    };
    keep_in("tenant:a-mistake");
    project.run(&["sync"]).exits(1).says("password authentication failed").never_says("a-mistake");
    keep_in("tenant:a-secret");
    project.run(&["sync"]).exits(1).says("not a Tributary store").never_says("a-secret");
    server.sql("DROP TABLE tributary.theirs");
    assert_eq!(project.sync(0), "created 2");
    assert_eq!(project.json(&["verify"])["problems"], json!([]));

    server.sql("CREATE TABLE orders ()");
    let beside = Project::of(&server.url);
    assert_eq!(beside.sync(0), "created 3");
    assert_eq!(beside.tables(), ["tenant.public.orders"]);
}
