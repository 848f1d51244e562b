//! Converting the scans, jobs, results and operations that store formats 1 and 2 held as the API's JSON.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tributary_catalog::{Document, Documents, Error};

use crate::jobs::Job;
use crate::operations::Operation;
use crate::scans::{Scan, ScanJob, StoredResult};

/// Converts each document that is still to do.
pub(crate) fn convert_documents(documents: &Documents<'_>) -> Result<(), Error> {
    for (name, old) in documents.unconverted()? {
        match name.rsplit('/').nth(1) {
            Some("dataScans") => save::<Scan>(documents, &name, scan(&old)),
            Some("jobs") => save::<ScanJob>(documents, &name, scan_job(&old)),
            Some("results") => save::<StoredResult>(documents, &name, scan_result(&old)),
            Some("metadataJobs") => save::<Job>(documents, &name, metadata_job(&old)),
            _ => save::<Operation>(documents, &name, operation(&old)),
        }?;
    }
    Ok(())
}

fn save<T: Document + DeserializeOwned>(
    documents: &Documents<'_>,
    name: &str,
    new: Value,
) -> Result<(), Error> {
    match serde_json::from_value::<T>(new) {
        Ok(document) => documents.save_quietly(name, &document),
        // One damaged document must not keep the daemon from starting. It stays in the store as it is.
        Err(error) => {
            tracing::error!(name, error = error.to_string(), "a damaged document is left out");
            Ok(())
        }
    }
}

fn each(list: &Value, convert: impl Fn(&Value) -> Value) -> Value {
    list.as_array().into_iter().flatten().map(convert).collect()
}

fn unless_null(value: &Value, convert: impl Fn(&Value) -> Value) -> Value {
    if value.is_null() { Value::Null } else { convert(value) }
}

/// The API writes a 64-bit number as text.
fn number(value: &Value) -> Value {
    value.as_str().map_or(value.clone(), |text| text.parse().unwrap_or_default())
}

/// One of the API's enum values, as the variant that is stored now.
fn variant(value: &Value) -> Value {
    json!(value.as_str().map(|name| match name {
        "PENDING" | "QUEUED" => "Queued",
        "RUNNING" | "CANCELING" => "Running",
        "CANCELLED" | "CANCELED" => "Cancelled",
        "SUCCEEDED" => "Succeeded",
        "SUCCEEDED_WITH_ERRORS" => "SucceededInPart",
        "FAILED" => "Failed",
        "STANDARD" => "Standard",
        "LIGHTWEIGHT" => "Lightweight",
        "ALL" => "All",
        "TABLE_AND_COLUMN_DESCRIPTIONS" => "Descriptions",
        "SQL_QUERIES" => "Queries",
        "FULL" => "Full",
        "INCREMENTAL" => "Incremental",
        "NONE" => "None",
        other => other,
    }))
}

fn scan(old: &Value) -> Value {
    let scan = &old["scan"];
    json!({
        "name": scan["name"],
        "create_time": scan["createTime"],
        "update_time": scan["updateTime"],
        "settings": {
            "display_name": scan["displayName"],
            "description": scan["description"],
            "labels": scan["labels"],
            "resource": scan["data"]["resource"],
            "trigger": trigger(&scan["executionSpec"]["trigger"]),
            "spec": scan_spec(scan),
        },
        "latest_job": unless_null(&scan["executionStatus"], |status| json!({
            "create": status["latestJobCreateTime"],
            "start": status["latestJobStartTime"],
            "end": status["latestJobEndTime"],
        })),
        "group": old["group"],
        "entry": old["entry"],
        "editor": old["editor"],
        "latest_result": old["latest_results"],
        "expires": old["expires"],
    })
}

fn trigger(old: &Value) -> Value {
    if let Some(once) = old.get("oneTime") {
        let seconds = once["ttlAfterScanCompletion"].as_str();
        let seconds = seconds.and_then(|text| text.strip_suffix('s')?.parse().ok());
        json!({ "Once": seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) })
    } else if let Some(schedule) = old.get("schedule") {
        json!({ "Cron": schedule["cron"] })
    } else {
        json!("OnDemand")
    }
}

/// The spec in a scan or in its job.
fn scan_spec(holder: &Value) -> Value {
    let Some(profile) = holder.get("dataProfileSpec") else {
        let spec = &holder["dataDocumentationSpec"];
        return json!({ "Documentation": {
            "publishes": spec["catalogPublishingEnabled"],
            "parts": each(&spec["generationScopes"], variant),
        } });
    };
    json!({ "Profile": {
        "publishes": profile["catalogPublishingEnabled"],
        "sampling_percent": profile["samplingPercent"],
        "include": each(&profile["includeFields"]["fieldNames"], Value::clone),
        "exclude": each(&profile["excludeFields"]["fieldNames"], Value::clone),
        "mode": variant(&profile["mode"]),
    } })
}

fn scan_job(old: &Value) -> Value {
    let job = &old[0];
    json!({
        "name": job["name"],
        "times": { "create": job["createTime"], "start": job["startTime"], "end": job["endTime"] },
        "state": variant(&job["state"]),
        "message": job.get("partialFailureMessage").unwrap_or(&job["message"]),
        "started_by": job["startedBy"],
        "spec": scan_spec(job),
        "expires": old[1],
    })
}

fn scan_result(old: &Value) -> Value {
    let result = match old[0].get("dataProfileResult") {
        Some(profile) => json!({ "Profile": table_profile(profile) }),
        None => json!({ "Documentation": documentation(&old[0]["dataDocumentationResult"]) }),
    };
    json!({ "result": result, "expires": old[1] })
}

fn documentation(old: &Value) -> Value {
    let found = old.get("tableResult").unwrap_or(&old["datasetResult"]);
    let entry = |name: &Value| {
        json!(name.as_str().and_then(|it| it.strip_prefix("//dataplex.googleapis.com/")))
    };
    let side =
        |side: &Value| json!({ "table": entry(&side["tableFqn"]), "columns": side["paths"] });
    json!({
        "table": entry(&found["name"]),
        "description": found["overview"],
        "columns": each(&found["schema"]["fields"], |it| json!([it["name"], it["description"]])),
        "queries": found["queries"],
        "joins": each(&found["schemaRelationships"], |join| json!({
            "source": side(&join["leftSchemaPaths"]),
            "target": side(&join["rightSchemaPaths"]),
            "origin": join["sources"][0],
            "confidence": join["confidence"],
            "evidence": join["evidence"],
        })),
    })
}

fn table_profile(old: &Value) -> Value {
    json!({
        "rows": number(&old["rowCount"]),
        "scope": old["scope"],
        "sampling_percentage": old["samplingPercentage"],
        "is_published": old["catalogPublishingStatus"]["state"] == "SUCCEEDED",
        "columns": each(&old["profile"]["fields"], column_profile),
    })
}

fn column_profile(old: &Value) -> Value {
    let found = &old["profile"];
    let whole = found.get("integerProfile");
    json!({
        "name": old["name"],
        "data_type": old["type"],
        "mode": old["mode"],
        "null_ratio": found["nullRatio"],
        "distinct_ratio": found["distinctRatio"],
        "top_values": each(&found["topNValues"], |top| json!({
            "value": top["value"], "count": number(&top["count"]), "ratio": top["ratio"],
        })),
        "lengths": unless_null(&found["stringProfile"], |lengths| json!({
            "min": number(&lengths["minLength"]),
            "max": number(&lengths["maxLength"]),
            "average": lengths["averageLength"],
        })),
        "numbers": unless_null(whole.unwrap_or(&found["doubleProfile"]), |numbers| json!({
            "are_whole": whole.is_some(),
            "average": numbers["average"],
            "standard_deviation": numbers["standardDeviation"],
            "min": number(&numbers["min"]),
            "max": number(&numbers["max"]),
            "quartiles": each(&numbers["quartiles"], number),
        })),
    })
}

fn metadata_job(old: &Value) -> Value {
    let job = &old["job"];
    let (spec, result) = match job.get("importSpec") {
        Some(spec) => (import_spec(spec), unless_null(&job["importResult"], import_counts)),
        None => {
            let exported =
                |result: &Value| json!({ "Exported": number(&result["exportedEntries"]) });
            (export_spec(&job["exportSpec"]), unless_null(&job["exportResult"], exported))
        }
    };
    json!({
        "name": job["name"],
        "create_time": job["createTime"],
        "update_time": job["updateTime"],
        "labels": job["labels"],
        "spec": spec,
        "state": variant(&job["status"]["state"]),
        "message": job["status"]["message"],
        "result": result,
        "creator": old["creator"],
        "operation": old["operation"],
        "groups": old["groups"],
        "expires": old["expires"],
    })
}

fn import_spec(old: &Value) -> Value {
    let scope = &old["scope"];
    json!({ "Import": {
        "source_uri": old["sourceStorageUri"],
        "source_create_time": old["sourceCreateTime"],
        "scope": {
            "entry_groups": scope["entryGroups"],
            "entry_types": scope["entryTypes"],
            "aspect_types": scope["aspectTypes"],
            "glossaries": scope["glossaries"],
            "link_types": scope["entryLinkTypes"],
            "referenced_projects": scope["referencedEntryScopes"],
        },
        "entry_mode": variant(&old["entrySyncMode"]),
        "aspect_mode": variant(&old["aspectSyncMode"]),
        "logs_debug": old["logLevel"].as_str().map(|level| level == "DEBUG"),
        "allow_mass_delete": old["allowMassDelete"],
    } })
}

fn import_counts(old: &Value) -> Value {
    json!({ "Imported": {
        "created_entries": number(&old["createdEntries"]),
        "updated_entries": number(&old["updatedEntries"]),
        "deleted_entries": number(&old["deletedEntries"]),
        "unchanged_entries": number(&old["unchangedEntries"]),
        "recreated_entries": number(&old["recreatedEntries"]),
        "created_links": number(&old["createdEntryLinks"]),
        "deleted_links": number(&old["deletedEntryLinks"]),
        "unchanged_links": number(&old["unchangedEntryLinks"]),
    } })
}

fn export_spec(old: &Value) -> Value {
    let scope = &old["scope"];
    json!({ "Export": {
        "output_uri": old["outputPath"],
        "is_of_everything": scope["organizationLevel"],
        "projects": scope["projects"],
        "entry_groups": scope["entryGroups"],
        "entry_types": scope["entryTypes"],
        "aspect_types": scope["aspectTypes"],
    } })
}

fn operation(old: &Value) -> Value {
    let operation = &old["operation"];
    let metadata = &operation["metadata"];
    json!({
        "name": operation["name"],
        "verb": metadata["verb"],
        "target": metadata["target"],
        "create_time": metadata["createTime"],
        "end_time": metadata["endTime"],
        "reply": operation["response"],
        "creator": old["creator"],
        "expires": old["expires"],
    })
}
