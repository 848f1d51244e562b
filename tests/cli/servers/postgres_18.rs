//! The constraints that came with PostgreSQL 18.

use serde_json::{Value, json};

use super::Postgres;
use crate::project::{Project, Ran, aspect, strings};

/// What a tool of the MCP server answers.
fn call(project: &Project, tool: &str, arguments: Value) -> Value {
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
    ];
    project.write("call", messages.map(|message| format!("{message}\n")).concat());
    let input = std::fs::File::open(project.path("call")).unwrap();
    let replies = Ran::of(project.command(&["mcp"]).stdin(input)).exits(0).out;
    let mut reply: Value = serde_json::from_str(replies.lines().last().unwrap()).unwrap();
    reply["result"]["structuredContent"].take()
}

#[test]
#[ignore = "needs servers"]
fn a_foreign_key_with_a_period_is_joined_by_overlap() {
    let (server, project) = Postgres::create_on(
        "TEST_POSTGRES_18",
        "periods",
        "CREATE EXTENSION btree_gist;
         CREATE TABLE rooms (id int, valid_at daterange, name text, PRIMARY KEY (id, valid_at WITHOUT OVERLAPS));
         CREATE TABLE bookings (id int PRIMARY KEY, room_id int, valid_at daterange,
                                FOREIGN KEY (room_id, PERIOD valid_at) REFERENCES rooms (id, PERIOD valid_at));
         INSERT INTO rooms VALUES (1, '[2024-01-01,2025-01-01)', 'Blue'), (2, '[2024-01-01,2025-01-01)', 'Idle');
         INSERT INTO bookings VALUES (7, 1, '[2024-03-01,2024-03-05)')",
    );
    project.sync(0);
    let links = project.exported("entryLink");
    assert_eq!(
        aspect(&links[0], "schema-join")["joins"][0]["evidence"],
        json!(["The periods valid_at and valid_at are matched by overlap (&&), not by equality."])
    );
    let mut joining = project.all_queries();
    joining.retain(|sql| sql.contains("JOIN"));
    assert!(joining.len() > 2, "{joining:?}");
    // Either the booked room, or the idle one.
    for sql in joining {
        assert!(sql.contains(r#"."valid_at" && "#), "{sql}");
        assert_eq!(server.number(&format!("SELECT count(*) FROM ({sql}) found")), 1, "{sql}");
    }
    let described = project.description("rooms").unwrap();
    assert!(
        described.contains("at most one row for each id at any point of valid_at."),
        "{described}"
    );

    let path = call(&project, "find_join_path", json!({"from": "bookings", "to": "rooms"}));
    assert_eq!(path["joins"][0]["cardinality"], "many-to-many");
    assert_eq!(
        server.number(&format!("SELECT count(*) {}", path["fromClause"].as_str().unwrap())),
        1
    );
}

#[test]
#[ignore = "needs servers"]
fn a_constraint_that_the_server_has_not_checked_promises_nothing() {
    let (server, project) = Postgres::create_on(
        "TEST_POSTGRES_18",
        "unchecked",
        "CREATE TABLE parent (id int PRIMARY KEY);
         CREATE TABLE t (a int, b int NOT NULL REFERENCES parent NOT ENFORCED); INSERT INTO t VALUES (NULL, 9);
         ALTER TABLE t ADD CONSTRAINT later NOT NULL a NOT VALID",
    );
    project.sync(0);
    assert_eq!(project.columns("t"), ["a integer NUMBER NULLABLE", "b integer NUMBER REQUIRED"]);
    let links = project.exported("entryLink");
    assert_eq!(
        strings(&aspect(&links[0], "schema-join")["joins"][0]["evidence"]),
        ["The server has not checked it on all rows, so some may refer to no row."]
    );
    server.sql("UPDATE t SET a = 1; ALTER TABLE t VALIDATE CONSTRAINT later");
    project.sync(0);
    assert_eq!(project.columns("t")[0], "a integer NUMBER REQUIRED");
}
