//! Whose names become a resource's contacts.

use super::*;

/// Each contact of a project's only resource, as `name <id>`. The project has the group `finance`.
fn owners(unique_id: &str, resource: Value) -> String {
    let mut manifest = manifest("duckdb", json!({ unique_id: resource }));
    manifest["groups"] =
        json!({"group.shop.finance": {"name": "finance", "owner": {"name": "Finance"}}});
    let synced = host(&manifest, None).sync::<Dbt>();
    let contacts = synced.aspect(synced.ids().last().unwrap(), "contacts");
    let line = |contact: &Value| {
        assert_eq!(contact["role"], "owner");
        let [name, id] = ["name", "id"].map(|key| contact[key].as_str().unwrap_or_default());
        format!("{name} <{id}>")
    };
    let identities = contacts["identities"].as_array().into_iter().flatten();
    identities.map(line).collect::<Vec<_>>().join("; ")
}

#[test]
fn an_owner_in_meta_may_have_any_usual_shape() {
    for (meta, expected) in [
        (json!({"owner": "Sales, North"}), "Sales, North <>"),
        (json!({"owner": "@ann"}), "@ann <>"),
        (json!({"owner": "ann@a.test"}), " <ann@a.test>"),
        (json!({"owner": "Ann Lee <ann@a.test>, bo@a.test"}), "Ann Lee <ann@a.test>;  <bo@a.test>"),
        (json!({"owner": "Lee, Ann <ann@a.test>"}), "Lee, Ann <ann@a.test>"),
        (json!({"owner": {"name": "Ann", "email": "ann@a.test"}}), "Ann <ann@a.test>"),
        (json!({"owner": ["Ann", {"email": ["bo@a.test"]}, "Ann"]}), "Ann <>;  <bo@a.test>"),
        (json!({"owners": ["Ann", "Bo"]}), "Ann <>; Bo <>"),
        (json!({"owner": [" ", 7, null, {"slack": "#data"}]}), ""),
    ] {
        assert_eq!(owners("model.shop.a", json!({"config": {"meta": meta}})), expected);
    }
}

#[test]
fn the_nearest_meta_wins_and_other_owners_follow_it() {
    let grouped = json!({"meta": {"owner": "Ann"}, "group": "finance"});
    assert_eq!(owners("model.shop.a", grouped), "Ann <>; Finance <>");
    let exposure = json!({"meta": {"owner": "Ann"}, "owner": {"email": "bi@a.test"}});
    assert_eq!(owners("exposure.shop.a", exposure), "Ann <>;  <bi@a.test>");
    let mut table = json!({"source_meta": {"owner": "Loaders"}});
    assert_eq!(owners("source.shop.till.a", table.clone()), "Loaders <>");
    table["meta"] = json!({"owner": "Ann"});
    assert_eq!(owners("source.shop.till.a", table), "Ann <>");
}
