//! Every route in the OpenAPI document, as nobody, as a viewer and as the editor of another group.

use serde_json::{Value, json};

use super::{Daemon, L, SHOP, generic, principal, related, table};

/// It is in all that the editor of another group must not see, and in no request.
const MARK: &str = "zebra";
/// These only read, though they are POSTs.
const READS: [&str; 7] = [
    "SearchEntries",
    "SearchLinks",
    "BatchSearchLinkProcesses",
    "LookupContext",
    "LookupEntryLinksByPost",
    "WaitForRun",
    "RunCommand",
];

fn feed() -> Value {
    let filters = json!({ "entryTypes": [format!("{L}/entryTypes/none")] });
    json!({ "scope": { "entryGroups": [SHOP] }, "filters": filters, "webhook": "http://127.0.0.1:1" })
}

/// A request that someone with every right could make.
fn request(id: &str, path: &str, names: &[(&str, String)]) -> (String, Value) {
    let (orders, own) = (table("orders"), format!("{L}/entryGroups/own"));
    let is_about_entries =
        id.ends_with("Entry") || id.contains("EntryGroup") && !id.starts_with("Get");
    let mut path = path.replace("{entryGroup}", if is_about_entries { "own" } else { "@shop" });
    for (name, value) in names {
        path = path.replace(&format!("{{{name}}}"), value);
    }
    let overview = json!({ "dataplex-types.global.overview": { "data": { "content": "New" } } });
    let sides = json!({ "source": { "entry": orders, "fields": ["customer_id"] }, "target": { "entry": table("customers"), "fields": ["id"] } });
    let (query, body) = match id {
        "CreateEntry" => ("entryId=new".into(), generic()),
        "UpdateEntry" => (String::new(), json!({ "aspects": overview })),
        "ModifyEntry" => {
            (String::new(), json!({ "entry": { "name": orders, "aspects": overview } }))
        }
        "LookupEntry"
        | "LookupLineage"
        | "LookupEntryLinks"
        | "LookupEntryLinksByPost"
        | "LookupRejectedJoins" => (format!("entry={orders}"), Value::Null),
        "SearchEntries" => ("query=-name:nothing".into(), Value::Null),
        "LookupContext" => (String::new(), json!({ "resources": [orders] })),
        "CreateEntryLink" => ("entryLinkId=new".into(), related(&orders, &table("products"))),
        "UpdateEntryLink" => {
            (String::new(), json!({ "aspects": { "local.global.it": { "data": {} } } }))
        }
        "CreateAspectType" => (
            "aspectTypeId=new".into(),
            json!({ "metadataTemplate": { "name": "new", "type": "record" } }),
        ),
        "CreateDataScan" => {
            (String::new(), json!({ "data": { "resource": orders }, "dataDocumentationSpec": {} }))
        }
        "CreateMetadataJob" => (
            String::new(),
            json!({ "exportSpec": { "outputPath": "gs://out", "scope": { "entryGroups": [own] } } }),
        ),
        "CreateMetadataFeed" => (String::new(), feed()),
        "UpdateMetadataFeed" => (String::new(), json!({ "labels": { "new": "" } })),
        "SeekMetadataFeed" => (String::new(), json!({ "after": "latest" })),
        "CreateGlossaryCategory" => ("categoryId=new".into(), json!({})),
        "CreateGlossaryTerm" => ("termId=new".into(), json!({})),
        "SearchLinks" => (String::new(), json!({ "source": { "fullyQualifiedName": orders } })),
        "BatchSearchLinkProcesses" => {
            (String::new(), json!({ "links": [format!("{L}/links/t1-0")] }))
        }
        "ProcessOpenLineageRunEvent" => (
            String::new(),
            json!({ "eventTime": "2026-03-01T09:00:00Z", "producer": "test", "run": { "runId": "1" }, "job": { "namespace": "etl", "name": "load" } }),
        ),
        "RunCommand" => (String::new(), json!({ "arguments": ["show", "orders"] })),
        "MoveCuration" => (
            String::new(),
            json!({ "from": { "entry": orders, "column": "gone" }, "to": { "entry": orders, "column": "id" } }),
        ),
        _ if id.ends_with("Join") => (String::new(), sides),
        _ if id.starts_with("Set") => (
            String::new(),
            json!({ "policy": { "bindings": [{ "role": "admin", "members": ["user:nobody"] }] } }),
        ),
        _ if id.starts_with("Test") => {
            (String::new(), json!({ "permissions": ["dataplex.entries.update"] }))
        }
        _ if id.starts_with("Update") => {
            ("updateMask=description".into(), json!({ "description": "New" }))
        }
        _ => (
            id.strip_prefix("Create")
                .map(|kind| format!("{}{}Id=new", kind[..1].to_lowercase(), &kind[1..]))
                .unwrap_or_default(),
            Value::Null,
        ),
    };
    (format!("{path}?{query}"), body)
}

#[test]
fn every_route_keeps_each_caller_to_their_rights() {
    let viewing = ["catalogViewer", "dataScanViewer", "metadataJobViewer", "metadataFeedViewer"];
    let daemon = Daemon::shop(&format!(
        "[serve]\njobs_dir = \".\"\nfeeds = {{ allow_hosts = [\"127.0.0.1:1\"], secret = \"a-secret-of-some-length\" }}\n[entry_groups.other]\n{}{}{}",
        principal("admin", &["admin"]),
        principal("viewer", &viewing),
        principal("editor", &[])
    ));
    let (admin, marked) = (daemon.user("admin"), json!({ "description": MARK }));
    for role in ["catalogEditor", "dataScanEditor", "syncOperator"] {
        admin.grant(&format!("{L}/entryGroups/other"), role, "user:editor");
    }
    for path in [
        "entryGroups?entryGroupId=own",
        "entryTypes?entryTypeId=it",
        "entryLinkTypes?entryLinkTypeId=it",
        "glossaries?glossaryId=it",
        "glossaries/it/terms?termId=it",
        "glossaries/it/categories?categoryId=it",
    ] {
        admin.post(&format!("{L}/{path}"), marked.clone());
    }
    admin.post(
        &format!("{L}/aspectTypes?aspectTypeId=it"),
        json!({ "description": MARK, "metadataTemplate": { "name": "it", "type": "record" } }),
    );
    admin.entry(&format!("{L}/entryGroups/own"), "it");
    admin.post(
        &format!("{SHOP}/entryLinks?entryLinkId=it"),
        related(&table("orders"), &table("customers")),
    );
    admin.post(&format!("{L}/metadataFeeds?metadataFeedId=it"), feed());
    daemon.project.describe("orders", MARK);
    admin.post(&format!("{L}/dataScans?dataScanId=it"), json!({ "description": MARK, "data": { "resource": "orders" }, "dataDocumentationSpec": {} }));
    let job = admin.ended(&admin.post(&format!("{L}/dataScans/it:run"), json!({}))["job"]);
    let operation = admin.post(&format!("{L}/metadataJobs?metadataJobId=it"), json!({ "labels": { MARK: "" }, "exportSpec": { "outputPath": "gs://out", "scope": { "entryGroups": [SHOP] } } }));
    let leaf = |resource: &Value| {
        resource["name"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    let mut names = vec![
        ("project", "local".into()),
        ("location", "global".into()),
        ("source", "shop".into()),
        ("run", "1".into()),
        ("job", leaf(&job)),
        ("operation", leaf(&operation)),
    ];
    names.extend(
        [
            "entry",
            "entryLink",
            "entryType",
            "aspectType",
            "entryLinkType",
            "glossary",
            "category",
            "term",
            "dataScan",
            "metadataJob",
            "metadataFeed",
        ]
        .map(|name| (name, "it".into())),
    );

    let document = daemon.anyone().get("/openapi.json");
    let mut routes = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            routes.push((id, method.to_uppercase(), request(id, path, &names)));
        }
    }
    // It never ends.
    routes.retain(|(id, ..)| *id != "WatchChanges");
    assert!(routes.len() > 100);
    let changes = || {
        admin
            .ask("/metrics")
            .text
            .lines()
            .find(|line| line.starts_with("tributary_changes_total"))
            .unwrap()
            .to_owned()
    };
    let before = changes();
    for (id, method, (path, body)) in &routes {
        let only_reads = method == "GET" || READS.contains(id) || id.starts_with("Test");
        let [nobody, stranger, viewer, editor] = ["", "stranger", "viewer", "editor"]
            .map(|name| daemon.user(name).call(method, path, body));
        assert_eq!([nobody.code, stranger.code], [401; 2], "{id}");
        let is_beyond_viewing = path.contains("/sources/")
            || path.contains("/operations/")
            || ["GetProjectIamPolicy", "GetMetadataFeedSecret"].contains(id);
        assert!(
            if only_reads && !is_beyond_viewing {
                viewer.code == 200
            } else {
                [403, 404].contains(&viewer.code)
            },
            "{id}: {viewer:?}"
        );
        let shows_nothing = only_reads
            && editor.code == 200
            && [MARK, "shop", "/own", "/it", "entries.update"]
                .iter()
                .all(|word| !editor.text.contains(word));
        assert!([403, 404].contains(&editor.code) || shows_nothing, "{id}: {editor:?}");
    }
    assert_eq!(changes(), before);

    // They were refused for who they are: the requests themselves are sound.
    routes.sort_by_key(|(id, method, (path, _))| {
        (
            method == "DELETE",
            *id == "UnrejectJoin",
            *id == "RejectJoin",
            std::cmp::Reverse(path.matches('/').count()),
        )
    });
    for (id, method, (path, body)) in &routes {
        let answer = admin.call(method, path, body);
        assert!(
            answer.code == 200 || answer.text.contains("FAILED_PRECONDITION"),
            "{id}: {answer:?}"
        );
    }
}
