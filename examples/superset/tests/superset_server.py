"""A scripted Superset, which answers as version 6.1 does. Run it to try the connector with no real one."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

PASSWORD = "dummy-password"
CHANGED = "2026-03-01T12:00:00.250000+0000"
OWNER = {"first_name": "Data", "last_name": "Team"}
CERTIFIED = json.dumps({"certification": {"certified_by": "Finance", "details": "Audited"}})


def asset(kind, number, **members):
    return {"id": number, "uuid": f"{kind}-{number}", "changed_on_utc": CHANGED, "owners": []} | members


def column(number, name, type, generic, **members):
    return {"id": number, "uuid": f"c{number}", "column_name": name, "type": type, "type_generic": generic} | members


class SupersetServer:
    """Its items are plain dicts, by resource and number, for a test to change."""

    def __init__(self):
        self.items = {"database": {}, "dataset": {}, "chart": {}, "dashboard": {}}
        self.token = "token-0"
        self.logins = 0
        self.paths = []
        self.failures = {}
        """The status with which to refuse each of these paths."""
        self.max_page_size = 100
        self.before_answer = lambda path, query: None

        self.add_database(1, "Shop", "postgresql+psycopg2://reader:XXXXXXXXXX@db.internal:5432/shop")
        columns = [
            column(3, "net", None, None, expression="total * 0.8", verbose_name="Net total"),
            column(1, "id", "BIGINT", 0, extra=CERTIFIED),
            column(2, "placed", "TIMESTAMP", 2, description="When it was paid"),
        ]
        revenue = {"metric_name": "revenue", "expression": "SUM(total)", "description": "Before refunds"}
        self.add_dataset(1, "orders", columns=columns, metrics=[revenue], extra=CERTIFIED, owners=[OWNER])
        joined = "SELECT c.name FROM orders o JOIN customers c ON c.id = o.customer_id"
        self.add_dataset(2, "Best customers", sql=joined, description="Those who come back")
        self.add_chart(1, "Revenue", 1, [1, 2], description="By month", certified_by="Finance")
        self.add_chart(2, "Revenue", 2, [1])
        tags = [{"name": "finance", "type": 1}, {"name": "owner:1", "type": 3}]
        self.add_dashboard(1, "Sales / EMEA", tags=tags, owners=[OWNER | {"email": "data@example.com"}], published=True)
        self.add_dashboard(2, "Scratch")

    def add_database(self, number, name, uri, **members):
        backend = uri.partition(":")[0].partition("+")[0]
        self.items["database"][number] = asset(
            "database", number, database_name=name, backend=backend, sqlalchemy_uri=uri, **members
        )

    def add_dataset(self, number, name, database=1, **members):
        connection = {"id": database, "database_name": self.items["database"][database]["database_name"]}
        defaults = {"catalog": None, "schema": None, "sql": None, "columns": [], "metrics": []}
        self.items["dataset"][number] = asset(
            "dataset", number, table_name=name, database=connection, **defaults | members
        )

    def add_chart(self, number, name, dataset, dashboards, **members):
        defaults = {"datasource_id": dataset, "datasource_type": "table", "viz_type": "pie"}
        on = [{"id": dashboard} for dashboard in dashboards]
        self.items["chart"][number] = asset("chart", number, slice_name=name, dashboards=on, **defaults | members)

    def add_dashboard(self, number, title, **members):
        self.items["dashboard"][number] = asset("dashboard", number, dashboard_title=title, **members)

    def expire_token(self):
        self.token += "0"

    def answer(self, path, params, authorization, body):
        """Gives a status and a JSON value. Only the user `admin` may read connections' URIs."""
        path = path.removeprefix("/api/v1")
        query = json.loads(params.get("q", "{}"))
        self.paths.append(path)
        self.before_answer(path, query)
        if path in self.failures:
            return self.failures[path], {"message": "Scripted failure"}
        if path == "/security/login":
            return self.log_in(json.loads(body))
        token, _, user = (authorization or "").removeprefix("Bearer ").partition(".")
        if token != self.token:
            return 401, {"msg": "Token has expired"}
        match path.split("/")[1:]:
            case ["database", "_info"]:
                return 200, {"permissions": ["can_read", "can_write"] if user == "admin" else ["can_read"]}
            case ["database", number, "connection"] if user == "admin":
                return 200, {"result": self.items["database"].get(int(number), {})}
            case ["database", _, "connection"]:
                return 403, {"message": "Forbidden"}
            case [resource, ""]:
                return 200, self.page(resource, query)
            case ["dataset", number] if int(number) in self.items["dataset"]:
                return 200, {"result": chosen(self.items["dataset"][int(number)], query)}
        return 404, {"message": "Not found"}

    def log_in(self, login):
        if login["password"] != PASSWORD:
            return 401, {"message": "Not authorized"}
        self.logins += 1
        return 200, {"access_token": f"{self.token}.{login['username']}"}

    def page(self, resource, query):
        rows = list(self.items[resource].values())
        for condition in query.get("filters", []):
            rows = [row for row in rows if row[condition["col"]] == condition["value"]]
        size = min(query.get("page_size", 20), self.max_page_size)
        start = query.get("page", 0) * size
        return {"count": len(rows), "result": [chosen(row, query) for row in rows[start : start + size]]}

    @contextmanager
    def listening(self):
        """Serves on loopback, and gives its URL."""
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
            listener.superset = self
            threading.Thread(target=listener.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{listener.server_address[1]}"
            finally:
                listener.shutdown()


def chosen(row, query):
    wanted = {name.partition(".")[0] for name in query["columns"]}
    return {name: value for name, value in row.items() if name in wanted}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, value = self.server.superset.answer(path, dict(parse_qsl(query)), self.headers["authorization"], sent)
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with SupersetServer().listening() as url:
        print(f"export SUPERSET_URL={url} SUPERSET_USERNAME=admin SUPERSET_PASSWORD={PASSWORD}", flush=True)
        threading.Event().wait()
