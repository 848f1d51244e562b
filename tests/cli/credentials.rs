//! A credential in a source's SQL, defaults, comments or settings is never stored.

use serde_json::json;

use crate::project::Project;
use crate::script::{fields, listing, table_with};

#[test]
fn a_credential_in_a_view_or_a_default_is_masked_and_the_view_keeps_its_joins() {
    let project = Project::sqlite(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, password TEXT DEFAULT 'Sup3rA', dsn TEXT DEFAULT 'mysql://root:Sup3rB@db/x');
         CREATE TABLE logins (who INT, password TEXT);
         CREATE VIEW remote AS SELECT printf('host=h password=Sup3rC dbname=d') AS link
           FROM users u JOIN logins l ON l.who = u.id WHERE u.password=l.password",
    );
    project.sync(0);
    project.publish("db");
    let sql = project.aspect("remote", "view-definition")["sql"].to_string();
    assert!(
        sql.contains("'host=h password=*** dbname=d'") && sql.contains("u.password=l.password")
    );
    assert!(
        project.stored().iter().any(|join| join.contains("who") && join.contains("QUERY_HISTORY"))
    );
    assert!(project.search("Sup3rC").is_empty());
    assert!(!project.stores("Sup3r") && !project.stores("sup3r"));
}

#[test]
fn a_credential_in_a_comment_or_a_setting_is_masked_but_people_write_what_they_like() {
    let settings = json!({"values": {"jdbc.password": "Sup3rA", "url": "jdbc:x://h;user=u;password=Sup3rB;ssl=1"}});
    let project = Project::scripted(listing([table_with(
        "s.t",
        json!({"description": "Loaded with pwd=Sup3rC nightly", "aspects": {"schema": fields(&["id"]), "properties": settings}}),
    )]));
    project.sync(0);
    assert_eq!(project.description("t").unwrap(), "Loaded with pwd=*** nightly");
    assert_eq!(
        project.aspect("t", "properties")["values"],
        json!({"jdbc.password": "***", "url": "jdbc:x://h;user=u;password=***;ssl=1"})
    );
    assert!(!project.stores("Sup3r"));
    project.describe("t", "Connect with password=YOURS");
    assert_eq!(project.description("t").unwrap(), "Connect with password=YOURS");
}

#[test]
fn a_credential_in_query_history_is_not_stored() {
    let project = Project::sqlite("CREATE TABLE users (id INTEGER PRIMARY KEY, link TEXT)");
    project.source("sqlite:db.sqlite", "insights.history_file = 'log.sql'");
    project
        .write("log.sql", "SELECT id FROM users WHERE link = 'host=h password=Sup3r';\n".repeat(5));
    project.sync(0);
    project.run(&["insights", "db", "--publish"]).exits(0).never_says("Sup3r");
    assert!(!project.stores("Sup3r"));
}
