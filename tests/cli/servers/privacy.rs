//! Personal data in the types that only a real server has.

use serde_json::json;

use super::Postgres;
use crate::insights::SAMPLED;

#[test]
#[ignore = "needs servers"]
fn an_inet_column_is_marked_and_shows_no_value_while_an_enum_shows_its_own() {
    let (server, project) = Postgres::create(
        "insights_privacy",
        "CREATE TYPE weather AS ENUM ('Light Rain', 'Sun'); CREATE DOMAIN peer AS inet;
         CREATE TABLE visits (origin inet, hops inet[], relay peer, sky weather);
         INSERT INTO visits SELECT '192.0.2.7', '{192.0.2.8}', '192.0.2.9', 'Light Rain' FROM generate_series(1, 9)",
    );
    project.sync(0);
    project.publish("db");
    assert_eq!(project.marks("visits"), ["hops IP_ADDRESS", "origin IP_ADDRESS"]);

    project.source(&server.url, SAMPLED);
    project.publish("db");
    assert_eq!(
        project.marks("visits"),
        ["hops IP_ADDRESS", "origin IP_ADDRESS", "relay IP_ADDRESS"]
    );
    assert!(!project.stores("192.0.2."));
    let shown = &project.aspect("visits", "data-profile")["fields"]["sky"]["topN"];
    assert_eq!(shown[0]["value"], json!("Light Rain"));
}
