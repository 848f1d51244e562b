//! The `hive` connector, against a scripted metastore.

use base64::Engine;
use serde_json::{Value, json};

use crate::fake::hive::{Answer, HIVE_1, HIVE_3, HIVE_4, Metastore, Transport, columns, table};
use crate::fake::{closed, hang, listen};
use crate::iceberg::field_ids;
use crate::project::Project;

const BATCH: &str = "get_table_objects_by_name_req";
const PLACEHOLDER: &[(&str, &str)] = &[("col", "array<string>")];

fn plain(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|n| table(&format!("t{n:03}"), &[("id", "int")], json!({})))
}

fn synced(tables: impl IntoIterator<Item = Value>) -> (Project, crate::project::Ran) {
    let project = Metastore::of(tables).project("");
    let ran = project.run(&["sync"]).exits(0);
    (project, ran)
}

#[test]
fn every_version_gives_the_same_catalog_and_an_unknown_method_is_remembered() {
    let exports = [HIVE_1, HIVE_3, HIVE_4].map(|lacks| {
        let server = Metastore::of(plain(250));
        server.edit(|contents| contents.lacks = lacks);
        let project = server.project("options.connections = 1");
        assert_eq!(project.sync(0), "created 251");
        let batches = (server.count(BATCH), server.count("get_table_objects_by_name"));
        assert_eq!(batches, if lacks == HIVE_1 { (1, 3) } else { (3, 0) });
        assert!(server.edit(|contents| {
            contents
                .calls
                .iter()
                .all(|(method, _)| !method.contains("partition") && method != "get_table")
        }));
        project.export()
    });
    assert!(exports.iter().all(|export| *export == exports[0]));
}

#[test]
fn a_corrupt_table_costs_only_itself_and_causes_no_fall_back() {
    let server = Metastore::of(plain(20));
    let project = server.project("");
    project.sync(0);
    server.edit(|contents| contents.tables.remove("t019"));
    // Hive 3 also fails a batch that holds an insert-only table, unless the client says that it can read one.
    let fails = |request: &Value| {
        request["2"].as_array().unwrap().contains(&json!("t007"))
            || request["3"] != json!({"1": [2]})
    };
    server.quirk(move |method, arguments| {
        (method == BATCH && fails(&arguments["1"])).then_some(Answer::MetaException)
    });
    assert_eq!(project.sync(3), "removed 1, unchanged 19, unreadable 1");
    assert_eq!(server.count("get_table_objects_by_name"), 0);
}

#[test]
fn keys_are_asked_for_table_by_table_where_the_bulk_call_fails() {
    let server = Metastore::of([
        table("a", &[("x", "int"), ("y", "int")], json!({})),
        table("b", &[("p", "int"), ("q", "int")], json!({})),
    ]);
    let part = |position, key, column| json!({"1": "d", "2": "a", "3": key, "4": "d", "5": "b", "6": column, "7": position, "10": "fk"});
    server.quirk(move |method, arguments| match (method, arguments["1"]["4"].as_str()) {
        ("get_foreign_keys", None) => Some(Answer::MetaException),
        ("get_foreign_keys", Some("b")) => {
            Some(Answer::Result(json!({"1": [part(2, "x", "p"), part(1, "y", "q")]})))
        }
        _ => None,
    });
    let project = server.project("");
    project.sync(0);
    assert_eq!(project.joins(), ["d.b(q,p) -> d.a(y,x)".to_owned()].into());
    server.quirk(|method, _| method.ends_with("_keys").then_some(Answer::MetaException));
    assert_eq!((project.sync(3).as_str(), project.joins().len()), ("unchanged 1, unreadable 2", 1));
}

#[test]
fn types_are_parsed_whole_or_kept_as_text() {
    let deep = format!("{}int{}", "struct<a:".repeat(20_000), ">".repeat(20_000));
    let stored = [
        ("m", "map<varchar(3),array<struct<p:decimal(9,2),u:uniontype<int,char(2)>>>>"),
        ("colon", "struct<ns:key:bigint>"),
        ("quoted", "struct<`a:b,c`:int>"),
        ("torn", "struct<a:int"),
        ("deep", &deep),
    ];
    let (project, ran) = synced([table("t", &stored, json!({}))]);
    ran.says("the type of d.t.torn is kept as text")
        .says("d.t.deep is kept as text: it is nested past the limit of 32 levels");
    for (column, data_type) in [
        ("m.key", "varchar(3)"),
        ("m.value.p", "decimal(9,2)"),
        ("m.value.u.field1", "char(2)"),
        ("colon.ns:key", "bigint"),
        ("quoted.a:b,c", "int"),
        ("torn", "struct<a:int"),
    ] {
        project
            .run(&["show", &format!("t@{column}")])
            .exits(0)
            .says(&format!("Type  {data_type}\n"));
    }
}

#[test]
fn sparks_schema_is_read_from_the_properties() {
    let schema =
        r#"{"type":"struct","fields":[{"name":"Id","type":"long","nullable":true,"metadata":{}}]}"#;
    let mut split =
        json!({"spark.sql.sources.provider": "parquet", "spark.sql.sources.schema.numParts": "11"});
    for (index, part) in schema.as_bytes().chunks(8).enumerate() {
        split[format!("spark.sql.sources.schema.part.{index}")] =
            str::from_utf8(part).unwrap().into();
    }
    let whole = json!({"spark.sql.sources.schema": schema});
    let delta = json!({"spark.sql.sources.provider": "DELTA", "spark.sql.sources.schema": r#"{"type":"struct","fields":[]}"#});
    let (project, ran) = synced([
        table("split", PLACEHOLDER, split),
        table("whole", PLACEHOLDER, whole.clone()),
        table("agrees", &[("id", "bigint")], whole.clone()),
        table("stale", &[("id", "string")], whole),
        table("delta", PLACEHOLDER, delta),
        table("honest", PLACEHOLDER, json!({})),
    ]);
    for name in ["split", "whole", "agrees"] {
        assert_eq!(project.columns(name), ["Id long NUMBER NULLABLE"]);
    }
    assert_eq!(project.columns("stale"), ["id string STRING NULLABLE"]);
    assert_eq!(project.columns("honest"), ["col array<string> STRING REPEATED"]);
    ran.says("the schema of d.delta is unavailable");
    assert_eq!(
        (project.aspect("delta", "schema"), &project.aspect("delta", "properties")["kind"]),
        (json!({}), &json!("delta table"))
    );
}

#[test]
fn avros_schema_is_read_from_the_properties_or_by_the_metastore() {
    let literal = json!({"avro.schema.literal": r#"{"type":"record","name":"r","fields":[{"name":"n","type":["null","long"]}]}"#});
    let elsewhere = crate::fake::http::Server::start(|_| crate::fake::http::reply(200, ""));
    let by_url = json!({"avro.schema.url": elsewhere.url});
    let linked = r#"{"type":"record","name":"node","fields":[{"name":"at","type":{"type":"record","name":"a.pt","fields":[{"name":"x","type":"int"}]}},
        {"name":"to","type":"pt"},{"name":"next","type":["null","node"]}]}"#;
    let avro = |name, stored, of_table, of_serde| {
        let mut table = table(name, stored, of_table);
        table["7"]["7"] =
            json!({"2": "org.apache.hadoop.hive.serde2.avro.AvroSerDe", "3": of_serde});
        table
    };
    let server = Metastore::of([
        avro("in_table", &[], literal.clone(), json!({})),
        avro("in_serde", &[], json!({}), literal),
        avro("linked", &[], json!({"avro.schema.literal": linked}), json!({})),
        avro("served", &[], by_url.clone(), json!({})),
        avro("stored", &[("old", "int")], by_url, json!({})),
    ]);
    server.quirk(|method, arguments| {
        (method == "get_fields" && arguments["2"] == "served")
            .then(|| Answer::Result(columns(&[("new", "int")])))
    });
    let project = server.project("");
    project.run(&["sync"]).exits(0).says("the Avro schema file of d.stored was not read");
    for (name, column) in [
        ("in_table", "n long"),
        ("in_serde", "n long"),
        ("served", "new int"),
        ("stored", "old int"),
    ] {
        assert_eq!(project.columns(name), [format!("{column} NUMBER NULLABLE")]);
    }
    assert_eq!(
        project.columns("linked"),
        [
            "at struct<x:int> STRUCT REQUIRED",
            "to struct<x:int> STRUCT REQUIRED",
            "next node OTHER NULLABLE"
        ]
    );
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn partition_keys_appear_once_and_are_marked() {
    let partitioned = |name, stored| {
        let mut table = table(name, stored, json!({}));
        table["8"] = columns(&[("dt", "string")]);
        table
    };
    let (project, _) = synced([
        partitioned("doubled", &[("id", "int"), ("dt", "string")]),
        partitioned("missing", &[("id", "int")]),
    ]);
    for name in ["doubled", "missing"] {
        assert_eq!(project.columns(name), ["id int NUMBER NULLABLE", "dt string STRING NULLABLE"]);
        assert_eq!(
            project.aspect(name, "schema")["fields"][1]["annotations"],
            json!({"partitionKey": "true"})
        );
    }
}

#[test]
fn formats_views_and_settings_are_told_apart() {
    let view = |name, kind, text: String| {
        let mut view = table(name, &[("dummy", "string")], json!({}));
        (view["12"], view["10"], view["16"]) = (
            json!(kind),
            json!(text),
            json!({"4": if kind == "VIRTUAL_VIEW" { json!([]) } else { json!(["d.ice"]) }}),
        );
        view
    };
    let trino = base64::prelude::BASE64_STANDARD
        .encode(r#"{"originalSql":"SELECT 1 n","columns":[{"name":"n","type":"integer"}]}"#);
    let settings = |rows| json!({"table_type": "ICEBERG", "numRows": rows, "transient_lastDdlTime": rows, "team": "x", "hive.sql.dbcp.password": "hunter2"});
    let server = Metastore::of([
        table("ice", &[("id", "int")], settings("1")),
        view("by_trino", "VIRTUAL_VIEW", format!("/* Presto View: {trino} */")),
        view("kept", "MATERIALIZED_VIEW", "select 1".into()),
    ]);
    let project = server.project("");
    project.sync(0);
    assert_eq!(
        project.aspect("ice", "properties"),
        json!({"kind": "iceberg table", "owner": "etl", "values": {"table_type": "ICEBERG", "team": "x"}})
    );
    assert_eq!(
        project.aspect("ice", "storage"),
        json!({"service": "s3a", "resourceName": "s3a://lake/t", "format": "iceberg"})
    );
    assert_eq!(
        project.aspect("by_trino", "view-definition"),
        json!({"sql": "SELECT 1 n", "dialect": "trino"})
    );
    assert_eq!(
        (project.columns("by_trino"), project.dependencies()),
        (vec!["n integer NUMBER NULLABLE".into()], vec!["d.kept -> d.ice".into()])
    );

    server.edit(|contents| {
        contents.tables.insert("ice".into(), table("ice", &[("id", "int")], settings("2")))
    });
    assert_eq!(
        (project.sync(0).as_str(), &project.aspect("ice", "statistics")["rowCount"]),
        ("unchanged 4", &json!(2))
    );
}

#[test]
fn trinos_views_have_their_own_comments_columns_and_sql() {
    let view = |name, marker: &str, encoded: &str| {
        let mut view = table(name, &[("dummy", "string")], json!({"comment": marker}));
        (view["12"], view["10"]) =
            (json!("VIRTUAL_VIEW"), json!(format!("/* {marker}: {encoded} */")));
        view
    };
    let encoded =
        |definition: Value| base64::prelude::BASE64_STANDARD.encode(definition.to_string());
    let full = encoded(json!({"originalSql": "SELECT 1", "comment": "Live customers", "columns": [
        {"name": "id", "type": "integer", "comment": "The id"},
        {"name": "tags", "type": "array(row(\"a b\" varchar(3)))"}]}));
    let bare =
        encoded(json!({"originalSql": "SELECT 2", "columns": [{"name": "n", "type": "bigint"}]}));
    let server = Metastore::of([
        view("plain", "Presto View", &full),
        view("kept", "Presto Materialized View", &full),
        view("bare", "Presto View", &bare),
        view("torn", "Presto View", "?"),
    ]);
    let project = server.project("");
    project.run(&["sync"]).exits(3).says("Trino's definition of the view is damaged");
    for (name, kind) in [("plain", "view"), ("kept", "materialized view")] {
        assert_eq!(project.aspect(name, "properties")["kind"], kind);
        assert_eq!(
            project.aspect(name, "view-definition"),
            json!({"sql": "SELECT 1", "dialect": "trino"})
        );
        assert_eq!(project.description(name).unwrap(), "Live customers");
        assert_eq!(project.description(&format!("{name}@id")).unwrap(), "The id");
        assert_eq!(project.columns(name)[1], "tags array(row(\"a b\" varchar(3))) STRUCT REPEATED");
        assert_eq!(project.aspect(name, "schema")["fields"][1]["fields"][0]["name"], "a b");
    }
    project.run(&["export"]).never_says("Presto").never_says("dummy");
}

#[test]
fn trinos_types_are_parsed_whole_or_kept_as_text() {
    let row = r#"row("a ""b" map(varchar(3), decimal(9,2)), at timestamp(3) with time zone, time with time zone, bigint)"#;
    let definition = json!({"originalSql": "SELECT 1", "columns": [{"name": "r", "type": row}, {"name": "torn", "type": "row(a integer"}]});
    let encoded = base64::prelude::BASE64_STANDARD.encode(definition.to_string());
    let mut view = table("v", &[("dummy", "string")], json!({}));
    (view["12"], view["10"]) =
        (json!("VIRTUAL_VIEW"), json!(format!("/* Presto View: {encoded} */")));
    let (project, ran) = synced([view]);
    ran.says("the type of d.v.torn is kept as text");
    let members = project.aspect("v", "schema")["fields"][0]["fields"].take();
    let spelled = |field: &Value| {
        format!("{}: {}", field["name"].as_str().unwrap(), field["dataType"].as_str().unwrap())
    };
    let expected = [
        r#"a "b: map(varchar(3), decimal(9,2))"#,
        "at: timestamp(3) with time zone",
        "field2: time with time zone",
        "field3: bigint",
    ];
    assert_eq!(members.as_array().unwrap().iter().map(spelled).collect::<Vec<_>>(), expected);
    assert_eq!(spelled(&members[0]["fields"][1]), "value: decimal(9,2)");
}

#[test]
fn a_count_that_is_stale_or_was_never_taken_is_unknown() {
    let zeros = json!({"numRows": "0", "totalSize": "0", "numFiles": "0"});
    let with = |key: &str, value: &str| {
        let mut parameters = zeros.clone();
        parameters[key] = value.into();
        parameters
    };
    let by_spark = |size| json!({"spark.sql.statistics.numRows": "7", "spark.sql.statistics.totalSize": "10", "totalSize": size});
    let summary = json!({"total-records": "1000", "total-position-deletes": "900"}).to_string();
    let cases = [
        ("empty", zeros.clone(), json!({"rowCount": 0, "sizeBytes": 0, "fileCount": 0})),
        (
            "loaded",
            json!({"numRows": "0", "totalSize": "5000000"}),
            json!({"sizeBytes": 5_000_000}),
        ),
        ("external", with("EXTERNAL", "TRUE"), Value::Null),
        ("handled", with("storage_handler", "HBaseStorageHandler"), Value::Null),
        ("partitioned", with("numPartitions", "0"), Value::Null),
        (
            "counted",
            json!({"numRows": "5", "COLUMN_STATS_ACCURATE": r#"{"BASIC_STATS":"true"}"#}),
            json!({"rowCount": 5}),
        ),
        (
            "by_trino",
            json!({"numRows": "5", "COLUMN_STATS_ACCURATE": r#"{"COLUMN_STATS":{"id":"true"}}"#}),
            json!({"rowCount": 5}),
        ),
        ("outdated", json!({"numRows": "5", "COLUMN_STATS_ACCURATE": "false"}), Value::Null),
        ("updated", json!({"numRows": "5", "transactional": "true"}), Value::Null),
        ("analyzed", by_spark("10"), json!({"rowCount": 7, "sizeBytes": 10})),
        ("grown", by_spark("99"), json!({"sizeBytes": 99})),
        ("emptied", with("numRows", "1000"), json!({"sizeBytes": 0, "fileCount": 0})),
        ("emptied_since_spark", by_spark("0"), json!({"sizeBytes": 0})),
        (
            "sparks_own",
            json!({"spark.sql.sources.provider": "parquet", "spark.sql.statistics.numRows": "0", "spark.sql.statistics.totalSize": "0"}),
            Value::Null,
        ),
        (
            "rows_without_bytes",
            json!({"spark.sql.statistics.numRows": "7", "spark.sql.statistics.totalSize": "0"}),
            Value::Null,
        ),
        (
            "never_measured",
            json!({"storage_handler": "KuduStorageHandler", "numRows": "5", "totalSize": "0"}),
            json!({"rowCount": 5}),
        ),
        (
            "deleted",
            json!({"table_type": "ICEBERG", "numRows": "1000", "current-snapshot-summary": summary}),
            Value::Null,
        ),
    ];
    let (project, _) = synced(cases.iter().map(|(name, parameters, _)| {
        let mut table = table(name, &[("id", "int")], parameters.clone());
        if *name == "partitioned" {
            table["8"] = columns(&[("dt", "string")]);
        }
        table
    }));
    for (name, _, expected) in cases {
        assert_eq!(project.aspect(name, "statistics"), expected, "{name}");
    }
}

#[test]
fn an_iceberg_tables_fields_have_their_ids_while_the_copy_of_its_schema_is_current() {
    let point = json!({"type": "struct", "fields": [{"id": 6, "name": "X", "type": "int"}]});
    let tags = json!({"type": "map", "key-id": 3, "key": "string", "value-id": 4, "value": {"type": "list", "element": point}});
    let schema = json!({"type": "struct", "fields": [{"id": 7, "name": "id", "type": "long"}, {"id": 2, "name": "tags", "type": tags}]});
    let parameters = json!({"table_type": "ICEBERG", "current-schema": schema.to_string()});
    let tags = ("tags", "map<string,array<struct<x:int>>>");
    let (project, _) = synced([
        table("current", &[("id", "bigint"), tags], parameters.clone()),
        table("stale", &[("renamed", "bigint"), tags], parameters),
    ]);
    assert_eq!(field_ids(&project, "current"), "id=7 tags=2 key=3 value=4 x=6");
    assert_eq!(field_ids(&project, "stale"), "");
}

#[test]
fn what_a_listing_leaves_out_is_removed_only_if_the_metastore_says_that_it_is_gone() {
    for lacks in [HIVE_1, HIVE_4] {
        let server = Metastore::of(plain(4));
        server.edit(|contents| contents.lacks = lacks);
        let project = server.project("");
        project.sync(0);
        server.edit(|contents| contents.tables.remove("t003"));
        let unlisted =
            |method: &str| method.starts_with("get_all_").then(|| Answer::Result(json!([])));
        server.quirk(move |method, _| unlisted(method));
        project
            .run(&["sync"])
            .exits(0)
            .says("1 removed")
            .says("leaves out the database d")
            .says("leaves out 3 of the tables of d");

        server.quirk(move |method, _| match method {
            "get_table" | "get_table_req" => Some(Answer::MetaException),
            _ => unlisted(method),
        });
        assert_eq!(project.sync_with(&["--allow-mass-delete"], 3), "unchanged 1, unreadable 3");
        for (exception, code, tables) in [(2, 3, 3), (1, 0, 0)] {
            server.quirk(move |method, _| {
                unlisted(method)
                    .or(method.starts_with("get_database").then_some(Answer::Throws(exception)))
            });
            project.sync_with(&["--allow-mass-delete"], code);
            assert_eq!(project.tables().len(), tables);
        }
    }
}

#[test]
fn curation_follows_a_rename_by_hive_4s_table_id() {
    let named = |name| {
        let mut table = table(name, &[("id", "int")], json!({}));
        table["25"] = json!(5_000_000_000_i64);
        table
    };
    let server = Metastore::of([named("old")]);
    let project = server.project("");
    project.sync(0);
    project.describe("old", "mine");
    server.edit(|contents| contents.tables = [("new".into(), named("new"))].into());
    assert_eq!(
        (project.sync(0).as_str(), project.description("new").unwrap().as_str()),
        ("renamed 1, unchanged 1", "mine")
    );
}

#[test]
fn each_transport_works_and_a_mismatch_says_what_to_do() {
    let (password, framed) = ("secrets.password = 'hunter2'", "options.transport = 'framed'");
    for (transport, more, code, message) in [
        (Transport::Framed, framed, 0, "3 created"),
        (Transport::Framed, "", 1, "the other `options.transport`"),
        (Transport::Sasl("PLAIN"), password, 0, "3 created"),
        (Transport::Sasl("PLAIN"), "secrets.password = 'hunter23'", 1, "refused the login of etl"),
        (Transport::Sasl("PLAIN"), "", 1, "set `secrets = { password"),
        (Transport::Sasl("PLAIN"), "password = 'hunter2'", 2, "must be granted the password"),
        (
            Transport::Sasl("GSSAPI"),
            password,
            1,
            "wants Kerberos (Unsupported mechanism type PLAIN); Kerberos is unsupported",
        ),
        (Transport::Sasl("GSSAPI"), "", 1, "Kerberos is unsupported"),
        (Transport::Sasl("GSSAPI"), framed, 1, "Kerberos is unsupported"),
    ] {
        let server = Metastore::of(plain(2));
        server.edit(|contents| contents.transport = transport);
        server.project(more).run(&["sync"]).exits(code).says(message).never_says("hunter2");
    }
}

#[test]
fn a_sync_fails_over_to_the_next_host_at_any_point() {
    let (dying, sound) = (Metastore::of(plain(250)), Metastore::of(plain(250)));
    dying.quirk(|method, _| (method == "get_primary_keys").then(|| Answer::Raw(Vec::new())));
    let silent = listen(None, |mut stream| hang(&mut stream));
    let project = Project::empty();
    let url =
        format!("thrift://{},thrift://{silent},{},{}", closed(), dying.address, sound.address);
    project.connect("hive", &url, "limits.request_timeout = '2s'");
    assert_eq!(project.sync(0), "created 251");
    assert_eq!((dying.count(BATCH), sound.count("get_primary_keys")), (3, 250));
}

#[test]
fn a_server_that_misbehaves_removes_nothing() {
    let server = Metastore::of(plain(3));
    let project = server.project("limits.request_timeout = '1s'");
    project.sync(0);
    let before = project.export();
    let reply = |method: &str, body: &[u8]| {
        Answer::Raw(
            [
                &[0x80, 1, 0, 2][..],
                &(method.len() as u32).to_be_bytes(),
                method.as_bytes(),
                &[0; 4],
                body,
            ]
            .concat(),
        )
    };
    for method in ["get_all_databases", "get_all_tables", BATCH] {
        for (answer, message) in [
            (Answer::Hang, "limits.request_timeout"),
            (Answer::Raw(Vec::new()), "closed the connection"),
            (Answer::Raw(b"HTTP/1.1 400 Bad Request\r\n\r\n".into()), "not a metastore's"),
            (reply(method, &[11, 0, 0, 0x7f, 0xff, 0xff, 0xff]), "2147483647"),
            (reply(method, &[15, 0, 0, 12, 0x7f, 0xff, 0xff, 0xff]), "2147483647"),
            (reply(method, &[12, 0, 0].repeat(100_000)), "nests past 32 levels"),
            (reply("another", &[0]), "another call"),
            (Answer::Result(json!("no list")), "holds no list"),
            (Answer::MetaException, "it went wrong"),
        ] {
            server.quirk(move |called, _| (called == method).then(|| answer.clone()));
            let ran = project.run(&["sync", "--allow-mass-delete"]).says(message);
            assert!(matches!(ran.code, 1 | 3), "{method}: {ran:?}");
        }
    }
    server.quirk(|method, _| (method == BATCH).then(|| Answer::Result(json!({"1": []}))));
    assert_eq!(project.sync(3), "unchanged 1, unreadable 3");
    assert_eq!(project.export(), before);
}
