//! Reaching PostgreSQL: logins, poolers, locks and failures.

use serde_json::json;

use super::{Postgres, as_user, setting};
use crate::project::Project;

#[test]
#[ignore = "needs servers"]
fn a_sync_reads_no_rows_and_waits_for_no_lock_on_a_table() {
    let (server, project) = Postgres::create(
        "locked",
        "CREATE TABLE big (j jsonb DEFAULT '{}'); CREATE VIEW v AS TABLE big",
    );
    project.sync_with(&["--full"], 0);
    let before = project.export();
    server.sql("BEGIN; LOCK TABLE big IN ACCESS EXCLUSIVE MODE");
    project
        .run(&["sync", "--full"])
        .exits(3)
        .says("db.locked.public.v: its view-definition can't be read")
        .says("lock timeout")
        .never_says("big");
    assert_eq!(project.export(), before);
}

#[test]
#[ignore = "needs servers"]
fn a_failed_query_or_a_lost_connection_removes_nothing() {
    let (server, project) =
        Postgres::create("failing", "CREATE TABLE t (x int); CREATE TABLE u (x int)");
    project.sync(0);
    let before = (project.export(), project.events());
    server.sql("ALTER FUNCTION format_type(oid, int) RENAME TO real_format_type");
    let on_reading_columns = |action: &str| {
        server.sql(&format!("CREATE OR REPLACE FUNCTION pg_catalog.format_type(oid, int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN {action}; END $$"));
    };
    on_reading_columns("RAISE 'could not serialize' USING ERRCODE = '40001'");
    assert_eq!(project.sync(3), "unchanged 2, unreadable 2");
    on_reading_columns("PERFORM pg_sleep(60)");
    project.source(&server.url, "limits.query_timeout = '1s'");
    project.run(&["sync"]).exits(3).says("statement timeout");
    on_reading_columns("PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60)");
    project.source(&server.url, "");
    project.run(&["sync"]).exits(1).says("connection");
    assert_eq!((project.export(), project.events()), before);
}

#[test]
#[ignore = "needs servers"]
fn a_url_without_a_database_means_all_that_the_role_may_read() {
    let (server, project) =
        Postgres::create("all_a", "CREATE ROLE all_reader LOGIN PASSWORD 'x'; CREATE TABLE t ()");
    Postgres::create("all_b", "CREATE TABLE t ()");
    Postgres::create("all_c", "CREATE TABLE t (); REVOKE CONNECT ON DATABASE all_c FROM PUBLIC");
    project.source(&as_user(&setting("TEST_POSTGRES"), "all_reader:x"), "include = ['all_*.*.*']");
    project.run(&["check"]).exits(0).says("database all_c: skipped");
    project.sync(0);
    assert_eq!(project.tables(), ["all_a.public.t", "all_b.public.t"]);

    server.sql("REVOKE CONNECT ON DATABASE all_b FROM PUBLIC");
    project.run(&["sync"]).exits(3).says("db.all_b: it can no longer be read");
    project.source(&server.url, "");
    assert_eq!(project.sync(0), "outOfScope 3, unchanged 3");
    server.sql("DROP DATABASE all_b WITH (FORCE)");
    assert_eq!(project.sync(0), "removed 3, unchanged 3");
}

#[test]
#[ignore = "needs servers"]
fn awkward_passwords_work_and_a_wrong_one_gives_one_message() {
    let password = "p@ss%41$/#:'x";
    let (server, mut project) = Postgres::create(
        "logins",
        &format!("CREATE ROLE odd LOGIN PASSWORD $p${password}$p$; CREATE TABLE t ()"),
    );
    project.env.push(("SECRET", password.into()));
    project.write("secret", format!("{password}\n"));
    for (login, more) in [
        ("odd", format!("password = \"{password}\"")),
        ("odd", "password = '${SECRET}'".into()),
        ("odd:wrong", "password = '${file:secret}'".into()),
        ("odd:${SECRET}", String::new()),
        ("odd:p@ss%2541$%2F%23:'x", String::new()),
    ] {
        project.source(&as_user(&server.url, login), &more);
        project.run(&["sync", "-vv"]).exits(0).never_says("p@ss");
    }
    for (url, message) in [
        (as_user(&server.url, "odd:p@ssed"), "password authentication failed for user \"odd\""),
        (as_user(&server.url, "odd"), "set `password`"),
        (format!("{}_missing", server.url), "database \"logins_missing\" does not exist"),
    ] {
        project.source(&url, "");
        assert_eq!(
            project.run(&["sync"]).exits(1).says(message).never_says("p@ss").err.lines().count(),
            1
        );
    }
    assert!(!project.stores("p@ss"));
}

#[test]
#[ignore = "needs servers"]
fn pgbouncer_gives_the_same_catalog_and_is_left_as_it_was() {
    let (_server, direct) = Postgres::create(
        "pooled",
        "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (a int REFERENCES a); CREATE VIEW v AS TABLE b",
    );
    direct.sync(0);
    let url = format!("{}/pooled", setting("TEST_PGBOUNCER"));
    let pooled = Project::empty();
    pooled.run(&["init", &url]).exits(0);
    pooled.sync(0);
    assert_eq!(pooled.sync(0), "unchanged 5");
    assert_eq!(pooled.export().replace("@pooled", "@db"), direct.export());

    // The pool has one connection, so this is the one that the syncs used.
    let (client, connection) =
        super::RUNTIME.block_on(tokio_postgres::connect(&url, tokio_postgres::NoTls)).unwrap();
    super::RUNTIME.spawn(connection);
    super::RUNTIME.block_on(client.batch_execute("CREATE TABLE written ()")).unwrap();
    Project::of(&as_user(&url, "postgres:wrong"))
        .run(&["check"])
        .exits(1)
        .says("authentication failed");
}

#[test]
#[ignore = "needs servers"]
fn a_connector_cannot_write_or_leave_its_database() {
    let (server, project) = Postgres::create(
        "guarded",
        "CREATE TABLE t AS SELECT 1 AS x; CREATE SEQUENCE s;
         CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING x'",
    );
    let attempt = |database: Option<&str>, statement: &str| {
        project.script(json!([{"sql": [database, statement]}]), &format!("url = '{}'", server.url));
        project.run(&["sync"])
    };
    for statement in [
        "DROP TABLE t",
        "COMMIT",
        "WITH d AS (DELETE FROM t RETURNING x) SELECT * FROM d",
        "SELECT wipe()",
        "SELECT nextval('s')",
        "SELECT 1 INTO made",
    ] {
        attempt(None, statement).exits(1).says("tried to write");
    }
    attempt(None, "SELECT 1; COMMIT; DELETE FROM t").says("multiple commands");
    attempt(None, "SELECT set_config('transaction_read_only', 'off', false)").says("error: ");
    attempt(Some("postgres"), "SELECT 1").says("confines it to the database guarded");
    attempt(None, "SELECT x FROM t").exits(0).says("cells: 1");
}

#[test]
#[ignore = "needs servers"]
fn work_mem_is_raised_only_from_its_default() {
    let (server, project) = Postgres::create(
        "memory",
        "CREATE TABLE t (x int); ALTER FUNCTION format_type(oid, int) RENAME TO real_format_type;
         CREATE FUNCTION pg_catalog.format_type(oid, int) RETURNS text RETURN current_setting('work_mem')",
    );
    let in_force = || {
        project.sync_with(&["--full"], 0);
        project.aspect("t", "schema")["fields"][0]["dataType"].clone()
    };
    assert_eq!(in_force(), "32MB");
    server.sql("ALTER DATABASE memory SET work_mem = '1MB'");
    assert_eq!(in_force(), "1MB");
}
