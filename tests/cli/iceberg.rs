//! The `iceberg-rest` connector, against a scripted catalog.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::fake::http::{Reply, Request, reply};
use crate::fake::iceberg::{Catalog, failure, field, table, view};
use crate::project::Project;

#[test]
fn a_table_comes_out_whole_and_without_credentials() {
    let point = json!({"type": "struct", "fields": [{"id": 6, "name": "x", "required": true, "type": "double", "doc": "East"}]});
    let fields = json!([
        {"id": 1, "name": "id", "required": true, "type": "long", "doc": "The key"},
        {"id": 2, "name": "at", "required": false, "type": "timestamptz"},
        {"id": 3, "name": "path", "required": true, "type": {"type": "list", "element-id": 5, "element": point}},
        {"id": 4, "name": "tags", "type": {"type": "map", "key": "string", "value": "decimal(9, 2)"}},
        {"id": 7, "name": "state", "type": "string", "write-default": "it's new"},
    ]);
    let metadata = json!({
        "format-version": 3, "table-uuid": "u", "location": "s3://id:hunter2@lake/t", "from-the-future": [[1]],
        "properties": {"comment": "Trips", "owner": "geo", "write.format.default": "orc", "s3.secret-access-key": "hunter2"},
        "current-schema-id": 1, "schemas": [{"schema-id": 1, "fields": fields, "identifier-field-ids": [1]}, {"schema-id": 2, "fields": []}],
        "default-spec-id": 1, "partition-specs": [{"spec-id": 0, "fields": []},
            {"spec-id": 1, "fields": [{"source-id": 2, "transform": "day"}, {"source-ids": [1], "transform": "bucket[16]"}]}],
        "default-sort-order-id": 1, "sort-orders": [{"order-id": 1, "fields": [{"source-id": 2, "transform": "identity", "direction": "desc", "null-order": "nulls-last"}]}],
        "current-snapshot-id": 9_007_199_254_740_993_i64, "snapshots": [
            {"snapshot-id": 9_007_199_254_740_993_i64, "timestamp-ms": 1_700_000_000_000_i64, "summary": {"total-records": "12", "total-data-files": "2", "total-files-size": "900"}},
            {"snapshot-id": 9_007_199_254_740_992_i64, "summary": {"total-records": "1"}}],
    });
    let catalog = Catalog::of(&[]);
    catalog.edit(|contents| drop(contents.tables.insert("n/t".into(), metadata)));
    catalog.quirk(|request| {
        failure(403, "ForbiddenException")
            .filter(|_| !request.header("x-iceberg-access-delegation").is_empty())
    });
    let project = catalog.project("options.warehouse = 'prod'");
    project.sync(0);
    let columns = [
        "id long NUMBER REQUIRED",
        "at timestamptz TIMESTAMP NULLABLE",
        "path list<struct<x:double>> STRUCT REPEATED",
        "tags map<string,decimal(9, 2)> STRUCT REPEATED",
        "state string STRING NULLABLE = 'it''s new'",
    ];
    assert_eq!(project.columns("t"), columns);
    for (name, text) in
        [("n", "A namespace"), ("t", "Trips"), ("t@id", "The key"), ("t@path.x", "East")]
    {
        assert_eq!(project.description(name).unwrap(), text);
    }
    assert_eq!(project.aspect("t", "schema")["primaryKey"], json!({"fields": ["id"]}));
    assert_eq!(
        project.aspect("t", "partitioning"),
        json!({"fields": ["at", "id"], "expression": "day(at), bucket[16](id)", "sortOrder": ["at desc nulls last"]})
    );
    assert_eq!(
        project.aspect("t", "statistics"),
        json!({"rowCount": 12, "fileCount": 2, "sizeBytes": 900, "dataUpdateTime": "2023-11-14T22:13:20Z"})
    );
    assert_eq!(
        project.aspect("t", "properties"),
        json!({"kind": "table", "owner": "geo", "values": {"format-version": "3", "write.format.default": "orc"}})
    );
    assert_eq!(
        project.aspect("t", "storage"),
        json!({"service": "s3", "resourceName": "s3://lake/t", "format": "iceberg"})
    );
    project
        .run(&["export"])
        .says("iceberg:`127.0.0.1`.prod.n.t")
        .never_says("hunter2")
        .never_says("vended");
}

#[test]
fn no_odd_old_or_deep_type_loses_a_table() {
    let names = ["variant", "timestamptz_ns", "unknown", "geometry(srid:3857)", "hologram"];
    let odd: Value =
        names.iter().zip(1..).map(|(name, id)| field(id, &format!("c{id}"), json!(name))).collect();
    let first = json!({"format-version": 1, "schema": {"fields": [field(1, "d", json!("date"))]}, "properties": 7, "snapshots": "none",
        "partition-spec": [{"source-id": 1, "transform": "month"}, {"source-id": 1, "transform": "void"}]});
    let catalog = Catalog::of(&["n/deep"]);
    catalog.edit(|contents| {
        contents.tables.extend([("n/odd".into(), table("odd", odd)), ("n/first".into(), first)])
    });
    let deep =
        format!("{}\"int\"{}", r#"{"type":"list","element":"#.repeat(20_000), "}".repeat(20_000));
    let body = json!({"metadata": table("deep", json!([field(1, "ok", json!("int")), field(2, "deep", json!("DEEP"))]))}).to_string().replace("\"DEEP\"", &deep);
    catalog.quirk(move |request| request.path().ends_with("/deep").then(|| reply(200, &body)));
    let project = catalog.project("");
    project.run(&["sync"]).exits(0).says("n.deep.deep is nested past the limit of 32 levels");
    let kinds = ["OTHER", "TIMESTAMP", "OTHER", "GEOSPATIAL", "OTHER"];
    assert_eq!(
        project.columns("odd"),
        (0..5)
            .map(|n| format!("c{} {} {} NULLABLE", n + 1, names[n], kinds[n]))
            .collect::<Vec<_>>()
    );
    assert_eq!(project.columns("deep"), ["ok int NUMBER NULLABLE", "deep list<…> OTHER NULLABLE"]);
    assert_eq!(project.aspect("first", "partitioning")["expression"], "month(d)");
}

#[test]
fn an_empty_page_does_not_end_a_listing() {
    let catalog = Catalog::of(&["n/t"]);
    catalog.edit(|contents| drop(contents.tables.insert("n/v".into(), view("SELECT 1"))));
    catalog.quirk(|request| {
        (request.parameter("pageToken")? != "a+b/=")
            .then(|| reply(200, json!({"next-page-token": "a+b/="})))
    });
    let project = catalog.project("options.page_size = 5");
    project.sync(0);
    assert_eq!(project.tables(), ["n.t", "n.v"]);
    assert!(
        catalog
            .server
            .requests()
            .iter()
            .any(|request| request.target.ends_with("/tables?pageToken=a%2Bb%2F%3D&pageSize=5"))
    );
}

#[test]
fn the_prefix_goes_into_the_path_as_given() {
    let arn = "arn%3Aaws%3As3tables%3Ar%3A1%3Abucket%2Fb";
    for (config, own, prefix) in [
        (json!({}), "", ""),
        (
            json!({"overrides": {"prefix": "catalogs/c1"}}),
            "options.prefix = 'mine'",
            "catalogs/c1/",
        ),
        (
            json!({"defaults": {"prefix": "projects/7/catalogs/c1"}, "overrides": {"uri": "http://inside.invalid/"}}),
            "",
            "projects/7/catalogs/c1/",
        ),
        (
            json!({"defaults": {"prefix": "theirs"}, "overrides": null}),
            "options.prefix = 'mine'",
            "mine/",
        ),
        (
            json!({"overrides": {"prefix": arn}}),
            "options.warehouse = 'arn:aws:x/b'",
            &format!("{arn}/"),
        ),
    ] {
        let catalog = Catalog::of(&["n/t"]);
        catalog.edit(|contents| (contents.config, contents.prefix) = (config, prefix.into()));
        assert_eq!(catalog.project(own).sync(0), "created 2", "{prefix}");
        assert_eq!(
            catalog.server.requests()[0].parameter("warehouse").as_deref(),
            own.contains("warehouse").then_some("arn:aws:x/b")
        );
    }
}

#[test]
fn nested_namespaces_are_walked_with_the_servers_separator() {
    let catalog = Catalog::of(&["a/b/c/t", "a.b/t ?#%", "a/vanishing/t"]);
    catalog.quirk(|request| {
        failure(404, "NoSuchNamespaceException").filter(|_| request.target.contains("vanishing"))
    });
    let project = catalog.project("");
    assert_eq!(project.sync(0), "created 6");
    assert_eq!(project.tables(), ["`a.b`.t ?#%", "a.b.c.t"]);
    let asked = |catalog: &Catalog, parts: [&str; 2]| {
        let requests = catalog.server.requests();
        parts.iter().all(|part| requests.iter().any(|request| request.target.contains(part)))
    };
    assert!(asked(&catalog, ["?parent=a%1Fb&", "/a%1Fb%1Fc/tables/t"]));

    let dotted = Catalog::of(&["a/b/c/t"]);
    dotted.edit(|contents| contents.config = json!({"overrides": {"namespace-separator": "%2E"}}));
    assert_eq!(dotted.project("").sync(0), "created 4");
    assert!(asked(&dotted, ["?parent=a%2Eb&", "/a%2Eb%2Ec/tables/t"]));
}

#[test]
fn a_catalog_like_glue_syncs_cleanly() {
    let catalog = Catalog::of(&["n/t", "n/hive_table"]);
    catalog.quirk(|request| match request.target.as_str() {
        target if target.contains("parent=") || target.contains("snapshots=refs") => {
            failure(400, "BadRequestException")
        }
        target if target.contains("/views") => failure(406, "UnsupportedOperationException"),
        target => {
            failure(404, "NoSuchIcebergTableException").filter(|_| target.contains("hive_table"))
        }
    });
    let project = catalog.project("");
    for _ in 0..2 {
        project.run(&["sync"]).exits(0).says("1 of the listed tables could not be loaded");
    }
    assert_eq!(project.tables(), ["n.t"]);
}

#[test]
fn views_are_read_where_there_are_any_and_kept_where_listing_them_fails() {
    let catalog = Catalog::of(&["n/t", "n/gone"]);
    let routes = |views: bool| json!({"endpoints": ["GET /v1/{prefix}/namespaces", if views { "GET /v1/{prefix}/namespaces/{namespace}/views" } else { "POST /v1/{prefix}/views" }]});
    catalog.edit(|contents| {
        (contents.config, _) =
            (routes(true), contents.tables.insert("n/v".into(), view("SELECT 1")))
    });
    let project = catalog.project("http.retries = 0");
    project.sync(0);
    assert_eq!(
        (project.aspect("v", "view-definition"), project.columns("v").len()),
        (json!({"sql": "SELECT 1", "dialect": "spark"}), 1)
    );

    catalog.edit(|contents| drop(contents.tables.remove("n/gone")));
    catalog.quirk(|request| failure(500, "Oops").filter(|_| request.path().ends_with("/views")));
    assert_eq!(project.sync(3), "removed 1, unchanged 2, unreadable 1");

    for status in [404, 401] {
        catalog.edit(|contents| contents.config = json!({}));
        catalog.quirk(move |request| {
            request.path().ends_with("/views").then(|| reply(status, "<Error/>"))
        });
        catalog
            .project("")
            .run(&["sync"])
            .exits(0)
            .says("the server does not list views")
            .says("2 created");
        project.sync(3);
    }
    catalog.edit(|contents| contents.config = routes(false));
    catalog.server.requests();
    catalog.project("").run(&["sync"]).exits(0).never_says("warning");
    assert!(catalog.server.requests().iter().all(|request| !request.target.contains("views")));
    assert_eq!(project.tables(), ["n.t", "n.v"]);
}

#[test]
fn etags_skip_unchanged_tables_and_never_hide_a_change() {
    let catalog = Catalog::of(&["n/a", "n/b", "n/c"]);
    catalog.edit(|contents| contents.has_etags = true);
    let project = catalog.project("");
    let conditional = || {
        catalog
            .server
            .requests()
            .iter()
            .filter(|request| !request.header("if-none-match").is_empty())
            .count()
    };
    assert_eq!((project.sync(0).as_str(), conditional()), ("created 4", 0));
    assert_eq!((project.sync(0).as_str(), conditional()), ("unchanged 4", 3));
    assert_eq!((project.sync_with(&["--full"], 0).as_str(), conditional()), ("unchanged 4", 0));

    let mut dropped = None;
    catalog.edit(|contents| {
        dropped = contents.tables.remove_entry("n/a");
        contents.tables.get_mut("n/b").unwrap()["properties"] = json!({"comment": "new"});
    });
    assert_eq!(project.sync(0), "removed 1, unchanged 2, updated 1");
    catalog.edit(|contents| contents.tables.extend(dropped));
    assert_eq!(project.sync(0), "created 1, unchanged 3");
}

#[test]
fn curation_follows_a_tables_uuid() {
    let catalog = Catalog::of(&["n/old", "m/other"]);
    let project = catalog.project("");
    project.sync(0);
    project.describe("old", "mine");
    catalog.edit(|contents| {
        let metadata = contents.tables.remove("n/old").unwrap();
        contents.tables.insert("m/new".into(), metadata);
    });
    assert_eq!(
        (project.sync(0).as_str(), project.description("new").unwrap().as_str()),
        ("removed 1, renamed 1, unchanged 2", "mine")
    );
}

#[test]
fn every_field_of_a_table_has_its_id_and_a_views_have_none() {
    let point = json!({"type": "struct", "fields": [field(6, "x", json!("double"))]});
    let path = json!({"type": "list", "element-id": 5, "element": point});
    let tags = json!({"type": "map", "key-id": 7, "key": "string", "value-id": 8,
        "value": {"type": "struct", "fields": [field(9, "n", json!("int"))]}});
    let fields =
        json!([field(4, "id", json!("long")), field(2, "path", path), field(3, "tags", tags)]);
    let catalog = Catalog::of(&[]);
    catalog.edit(|contents| {
        contents.has_etags = true;
        contents
            .tables
            .extend([("n/t".into(), table("t", fields)), ("n/v".into(), view("SELECT 1"))]);
    });
    // An older build of the connector saves ETags first. They must not spare the table.
    let project = catalog.project("");
    project.write("old.wasm", std::fs::read("tests/fixtures/wit-1.0/iceberg-rest.wasm").unwrap());
    project.connect("old.wasm", &catalog.server.url, "");
    project.sync(0);
    assert_eq!(field_ids(&project, "t"), "");

    project.connect("iceberg-rest", &catalog.server.url, "");
    project.sync(0);
    assert_eq!(field_ids(&project, "t"), "id=4 path=2 x=6 tags=3 key=7 value=8 n=9");
    assert_eq!(field_ids(&project, "v"), "");
}

#[test]
fn curation_follows_a_renamed_column_and_the_fields_in_it() {
    let metadata = |[outer, inner, map]: [&str; 3]| {
        let members = json!({"type": "struct", "fields": [field(4, inner, json!("string"))]});
        let list = json!({"type": "list", "element-id": 3, "element": members});
        let pairs =
            json!({"type": "map", "key-id": 5, "key": "string", "value-id": 6, "value": "int"});
        table("t", json!([field(1, outer, list), field(2, map, pairs)]))
    };
    let catalog = Catalog::of(&[]);
    let project = catalog.project("");
    let sync = |names| {
        catalog.edit(|contents| drop(contents.tables.insert("n/t".into(), metadata(names))));
        project.sync(0);
    };
    sync(["visits", "note", "tags"]);
    for column in ["visits", "visits.note", "tags.value"] {
        project.describe(&format!("t@{column}"), &format!("Was {column}"));
    }
    project.mark("t@visits.note", "OTHER");
    sync(["stays", "remark", "labels"]);
    for (column, was) in
        [("stays", "visits"), ("stays.remark", "visits.note"), ("labels.value", "tags.value")]
    {
        assert_eq!(project.description(&format!("t@{column}")).unwrap(), format!("Was {was}"));
    }
    assert_eq!(project.marks("t"), ["stays.remark OTHER"]);
}

/// Each field that has an id, as `name=id`, and before the fields in it.
pub(crate) fn field_ids(project: &Project, table: &str) -> String {
    fn within(owner: &Value) -> Vec<String> {
        let with_members = |field: &Value| {
            let id = field["annotations"]["fieldId"].as_str();
            let own = id.map(|id| format!("{}={id}", field["name"].as_str().unwrap()));
            own.into_iter().chain(within(field))
        };
        owner["fields"].as_array().into_iter().flatten().flat_map(with_members).collect()
    }
    within(&project.aspect(table, "schema")).join(" ")
}

#[test]
fn a_table_with_deletes_has_no_row_count() {
    for (deletes, rows) in [
        (json!({"total-position-deletes": "900"}), Value::Null),
        (json!({"total-equality-deletes": "1"}), Value::Null),
        (json!({"total-delete-files": "1"}), Value::Null),
        (json!({"total-delete-files": "0", "total-position-deletes": "0"}), json!(1000)),
    ] {
        let (catalog, mut summary) = (Catalog::of(&["n/t"]), deletes);
        (summary["total-records"], summary["total-data-files"]) = (json!("1000"), json!("3"));
        catalog.edit(|contents| {
            let metadata = contents.tables.get_mut("n/t").unwrap();
            metadata["current-snapshot-id"] = json!(1);
            metadata["snapshots"] = json!([{"snapshot-id": 1, "summary": summary}]);
        });
        let project = catalog.project("");
        project.sync(0);
        let statistics = project.aspect("t", "statistics");
        assert_eq!((&statistics["rowCount"], &statistics["fileCount"]), (&rows, &json!(3)));
    }
}

#[test]
fn a_page_token_is_read_as_s3_tables_spells_it() {
    let catalog = Catalog::of(&["n/a", "n/b"]);
    catalog.quirk(|request| {
        let page = match request.parameter("pageToken")?.as_str() {
            "" => json!({"identifiers": [{"name": "a"}], "nextPageToken": "1"}),
            "1" => json!({"nextPageToken": "2"}),
            _ => json!({"identifiers": [{"name": "b"}]}),
        };
        request.path().ends_with("/tables").then(|| reply(200, page))
    });
    let project = catalog.project("");
    project.run(&["sync"]).exits(0).never_says("warning");
    assert_eq!(project.tables(), ["n.a", "n.b"]);
}

#[test]
fn what_a_listing_leaves_out_is_removed_only_after_a_404() {
    let catalog = Catalog::of(&["n/kept", "n/gone", "n/denied", "m/deep/t", "old/deep/t"]);
    catalog.edit(|contents| {
        contents.has_etags = true;
        contents
            .tables
            .extend([("n/v".into(), view("SELECT 1")), ("n/w".into(), view("SELECT 2"))]);
    });
    let project = catalog.project("");
    project.sync(0);
    catalog.edit(|contents| {
        contents.tables.retain(|name, _| !["n/gone", "n/w", "old/deep/t"].contains(&name.as_str()));
        contents.tables.get_mut("n/kept").unwrap()["properties"] = json!({"comment": "Changed"});
    });
    let cut_short = |request: &Request| match request.path() {
        "/v1/namespaces" if request.parameter("parent").is_none() => {
            Some(reply(200, json!({"namespaces": [["n"]]})))
        }
        "/v1/namespaces" => Some(reply(200, json!({"namespaces": []}))),
        path if path.ends_with("/tables") || path.ends_with("/views") => {
            Some(reply(200, json!({"identifiers": []})))
        }
        _ => None,
    };
    catalog.quirk(cut_short);
    project
        .run(&["sync"])
        .exits(0)
        .says("5 removed")
        .says("the server's listings leave out 6 of the entries that it still has");
    let live = ["m.deep.t", "n.denied", "n.kept", "n.v"];
    assert_eq!(project.tables(), live);
    assert_eq!(project.description("kept").unwrap(), "Changed");

    // Neither a denial nor a missing route for namespaces proves that a table is gone.
    catalog.quirk(move |request| match request.path() {
        "/v1/namespaces/n/tables/denied" => failure(403, "ForbiddenException"),
        "/v1/namespaces/m" | "/v1/namespaces/m%1Fdeep" => Some(reply(404, "<NoRoute/>")),
        _ => cut_short(request),
    });
    project.run(&["sync"]).exits(3).says("db.n.denied: it can no longer be read");
    assert_eq!(project.tables(), live);
}

#[test]
fn a_change_of_case_is_a_rename_on_a_server_that_ignores_case() {
    let catalog = Catalog::of(&["n/Orders"]);
    let project = catalog.project("");
    project.sync(0);
    let metadata = table("n/Orders", json!([field(1, "id", json!("long"))]));
    catalog.edit(|contents| contents.tables = [("n/orders".into(), metadata.clone())].into());
    catalog.quirk(move |request| {
        request.path().ends_with("/Orders").then(|| reply(200, json!({"metadata": metadata})))
    });
    assert_eq!(project.sync(0), "renamed 1, unchanged 1");
}

#[test]
fn an_unlisted_table_stays_beside_another_whose_name_differs_in_case() {
    let catalog = Catalog::of(&["n/Orders"]);
    catalog.edit(|contents| contents.has_etags = true);
    let project = catalog.project("");
    project.sync(0);
    let other = table("another", json!([field(1, "id", json!("long"))]));
    catalog.edit(|contents| drop(contents.tables.insert("n/orders".into(), other)));
    catalog.quirk(|request| {
        let page = json!({"identifiers": [{"name": "orders"}]});
        request.path().ends_with("/tables").then(|| reply(200, page))
    });
    assert_eq!(project.sync(0), "created 1, unchanged 2");
    assert_eq!(project.sync(0), "unchanged 3");
    catalog.edit(|contents| drop(contents.tables.remove("n/Orders")));
    assert_eq!(project.sync(0), "removed 1, unchanged 2");
}

#[test]
fn only_the_catalogs_own_404_removes_an_entry() {
    let aws = |name| reply(404, json!({"message": "no"})).with("x-amzn-errortype", name);
    for (answer, is_proof) in [
        (reply(404, "<html>nginx 404</html>"), false),
        (reply(404, ""), false),
        (reply(404, json!({"error": "Not Found", "message": "no route"})), false),
        (aws("UnknownOperationException"), false),
        (aws("NotFoundException:http://internal/"), true),
        (reply(404, json!({"error": {"code": 404, "status": "NOT_FOUND"}})), true),
        (reply(404, json!({"type": "NoSuchTableException"})), true),
    ] {
        let catalog = Catalog::of(&["n/kept", "n/t", "empty/last"]);
        let project = catalog.project("");
        project.sync(0);
        catalog.edit(|contents| contents.tables.retain(|name, _| name == "n/kept"));
        catalog.quirk(move |request| {
            ["/t", "/empty"].iter().any(|end| request.path().ends_with(end)).then(|| answer.clone())
        });
        if is_proof {
            assert_eq!(project.sync_with(&["--allow-mass-delete"], 0), "removed 3, unchanged 2");
        } else {
            let ran = project.run(&["sync", "--allow-mass-delete"]);
            ran.exits(3).says("not the catalog's own").never_says("removed");
            assert_eq!(project.tables(), ["empty.last", "n.kept", "n.t"]);
        }
    }
}

#[test]
fn a_server_that_misbehaves_removes_nothing() {
    let catalog = Catalog::of(&["n/a", "n/b"]);
    let project = catalog.project("limits.request_timeout = '500ms'\nhttp.retries = 0");
    project.sync(0);
    let before = project.export();
    for route in ["/config", "/namespaces", "/tables", "/tables/a"] {
        for (answer, message) in [
            (Reply::Hang, "limits.request_timeout"),
            (Reply::Raw(""), "failed"),
            (Reply::Raw("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{}"), "failed"),
            (
                Reply::Raw("HTTP/1.1 200 OK\r\ncontent-length: 2000000000\r\n\r\n{"),
                "over the limit of 64 MiB",
            ),
            (reply(200, "<html>Sign in</html>"), "not the JSON"),
            (reply(200, json!({"error": {"message": "all is not well"}})), "all is not well"),
            (reply(302, "").with("location", &format!("/v1{route}")), "redirected"),
            (reply(403, ""), "status 403"),
            (reply(404, ""), "status 404"),
        ] {
            catalog.quirk(move |request| request.path().ends_with(route).then(|| answer.clone()));
            let ran = project.run(&["sync", "--allow-mass-delete"]).says(message);
            assert!(matches!(ran.code, 1 | 3), "{route}: {ran:?}");
        }
    }
    let pages = AtomicUsize::new(0);
    let listings: [(Box<dyn Fn() -> Value + Send + Sync>, _); 4] = [
        (Box::new(|| json!({"status": "ok"})), "no listing"),
        (Box::new(|| json!({"identifiers": [], "unreachable": ["eu"]})), "only a part"),
        (Box::new(|| json!({"next-page-token": "same"})), "loop"),
        (
            Box::new(
                move || json!({"next-page-token": pages.fetch_add(1, Ordering::Relaxed).to_string()}),
            ),
            "loop",
        ),
    ];
    for (page, message) in listings {
        catalog
            .quirk(move |request| request.path().ends_with("/tables").then(|| reply(200, page())));
        project.run(&["sync", "--allow-mass-delete"]).exits(3).says(message);
    }
    assert_eq!(project.export(), before);

    catalog.quirk(|request| {
        let parent = request.parameter("parent")?;
        let child = |name| parent.split('\u{1f}').chain([name]).collect::<Vec<_>>();
        Some(reply(200, json!({"namespaces": [child("x"), child("y")]})))
    });
    project.run(&["sync"]).exits(1).says("nest past the limit of 16 levels");
    assert_eq!(project.tables(), ["n.a", "n.b"]);
}

#[test]
fn a_server_that_falls_silent_ends_the_run_without_trying_every_table() {
    let names: Vec<String> = (0..500).map(|n| format!("n/t{n}")).collect();
    let catalog = Catalog::of(&names.iter().map(String::as_str).collect::<Vec<_>>());
    catalog.quirk(|request| request.target.contains("/tables/").then_some(Reply::Hang));
    catalog
        .project("limits.request_timeout = '500ms'")
        .run(&["sync"])
        .exits(1)
        .says("no full reply");
    assert!(catalog.server.requests().len() < 100);
}
