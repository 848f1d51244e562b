"""Sends a job's events with OpenLineage's client, or follows links with Google's.

usage: lineage_clients.py send FROM_NAMESPACE FROM_NAME TO_NAMESPACE TO_NAME
       lineage_clients.py follow FULLY_QUALIFIED_NAME [COLUMN]
       lineage_clients.py process
Each finds the daemon through OPENLINEAGE_URL and OPENLINEAGE_API_KEY.
"""

import os
import sys
from datetime import UTC, datetime

PARENT = "projects/local/locations/global"
PRODUCER = "https://example.com/loader"


def now():
    return datetime.now(UTC).isoformat()


def send(from_namespace, from_name, to_namespace, to_name):
    """One run that copies the columns `id` and `email`. Its input comes first, and its output later."""
    from openlineage.client import OpenLineageClient
    from openlineage.client import event_v2 as events
    from openlineage.client.facet_v2 import column_lineage_dataset as columns
    from openlineage.client.facet_v2 import documentation_job, symlinks_dataset
    from openlineage.client.transport.http import ApiKeyTokenProvider, HttpCompression, HttpConfig, HttpTransport
    from openlineage.client.uuid import generate_new_uuid

    def copy_of(column):
        copy = columns.Transformation(type="DIRECT", subtype="IDENTITY")
        return columns.Fields(inputFields=[columns.InputField(from_namespace, from_name, column, [copy])])

    job = events.Job("loader", "copy_users")
    run = events.Run(str(generate_new_uuid()))
    lineage = columns.ColumnLineageDatasetFacet(fields={name: copy_of(name) for name in ["id", "email"]})
    common = {"producer": PRODUCER, "job": job, "run": run}
    client = OpenLineageClient()
    source = events.InputDataset(from_namespace, from_name)
    client.emit(events.RunEvent(eventType=events.RunState.START, eventTime=now(), inputs=[source], **common))
    # The output goes by its files, and only an event of the dataset says which table those are.
    target = events.OutputDataset("s3://landing", "users", facets={"columnLineage": lineage})
    client.emit(events.RunEvent(eventType=events.RunState.COMPLETE, eventTime=now(), outputs=[target], **common))
    symlinks = symlinks_dataset.SymlinksDatasetFacet([symlinks_dataset.Identifier(to_namespace, to_name, "TABLE")])
    dataset = events.StaticDataset("s3://landing", "users", facets={"symlinks": symlinks})
    client.emit(events.DatasetEvent(eventTime=now(), producer=PRODUCER, dataset=dataset))

    key = ApiKeyTokenProvider({"api_key": os.environ["OPENLINEAGE_API_KEY"]})
    zipped = HttpConfig(url=os.environ["OPENLINEAGE_URL"], auth=key, compression=HttpCompression.GZIP)
    job.facets = {"documentation": documentation_job.DocumentationJobFacet("Copies the users each night.")}
    OpenLineageClient(transport=HttpTransport(zipped)).emit(
        events.JobEvent(eventTime=now(), producer=PRODUCER, job=job)
    )


def googles_client():
    from google.cloud.datacatalog_lineage_v1 import LineageClient
    from google.oauth2.credentials import Credentials

    credentials = Credentials(os.environ["OPENLINEAGE_API_KEY"])
    return LineageClient(
        transport="rest", credentials=credentials, client_options={"api_endpoint": os.environ["OPENLINEAGE_URL"]}
    )


def follow(name, *field):
    """Prints each link downstream, by the last names of its ends, and the processes behind it."""
    client = googles_client()

    def short(end):
        return "@".join([end.fully_qualified_name.replace("/", ".").split(".")[-1], *end.field])

    waiting = [{"fully_qualified_name": name, "field": field}]
    while waiting:
        for link in client.search_links(request={"parent": PARENT, "source": waiting.pop(0), "page_size": 1}):
            upstream = client.search_links(request={"parent": PARENT, "target": link.target})
            assert link.name in [other.name for other in upstream], link
            found = client.batch_search_link_processes(request={"parent": PARENT, "links": [link.name]})
            groups = sorted({one.process.split("/")[-1].split(":")[0] for one in found})
            kinds = [info.dependency_type.name for info in link.dependency_info]
            print(short(link.source), *kinds, short(link.target), "by", *groups)
            waiting.append(link.target)


def process():
    from google.api_core.exceptions import BadRequest

    client = googles_client()
    event = {
        "eventTime": now(),
        "eventType": "COMPLETE",
        "producer": PRODUCER,
        "run": {"runId": "00000000-0000-4000-8000-000000000001"},
        "job": {"namespace": "reports", "name": "mail", "facets": {"own": {"rows": 7}}},
        "inputs": [{"namespace": "custom", "name": "draft"}],
        "outputs": [{"namespace": "custom", "name": "letter"}],
    }
    done = client.process_open_lineage_run_event(request={"parent": PARENT, "open_lineage": event, "request_id": "1"})
    assert done.run == f"{done.process}/runs/{event['run']['runId']}", done
    assert done.lineage_events[0].startswith(f"{done.run}/lineageEvents/"), done
    try:
        client.process_open_lineage_run_event(parent=PARENT, open_lineage={**event, "job": {"name": "mail"}})
    except BadRequest as refusal:
        print(refusal.message)


{"send": send, "follow": follow, "process": process}[sys.argv[1]](*sys.argv[2:])
