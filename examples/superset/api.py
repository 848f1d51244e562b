"""Superset's REST API: logging in, paging, and many requests at once."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

from options import Options
from tributary_sdk import AuthError, Error, InvalidOptionsError, UnsupportedError, http, secrets

Json = dict[str, Any]


class Api:
    """One login's view of Superset. A `resource` is `dashboard`, `chart`, `dataset` or `database`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.headers = self._log_in()

    def count(self, resource: str) -> int:
        """How many items the login can see."""
        return self._page(resource, columns=["id"], page_size=1)[1]

    def rows(self, resource: str, columns: Sequence[str]) -> dict[int, Json]:
        """Every item, by its number. Superset pages by offset, so an edit made meanwhile can make it skip one."""
        rows: dict[int, Json] = {}
        for page_number in count():
            page, total = self._page(resource, columns=columns, page=page_number, page_size=self.options.page_size)
            rows |= {row["id"]: row for row in page}
            # A short page is not the last: Superset may use a smaller size than the one asked for.
            if not page or len(rows) >= total:
                break
            if page_number > total:
                raise Error(f"the pages of {resource}s never end")
        return rows

    def row(self, resource: str, columns: Sequence[str], number: int) -> Json | None:
        """One item as a listing gives it, or `None` if there is no such item."""
        page, _ = self._page(resource, columns=columns, filters=[{"col": "id", "opr": "eq", "value": number}])
        return next((row for row in page if row["id"] == number), None)

    def may_read_uris(self) -> bool:
        """Superset shows a connection's URI only to those who may edit connections.

        Asking first means that a later refusal is an error, and does not change the addresses in links.
        """
        info = self._get(_request("database/_info", keys=["permissions"]))
        return "can_write" in _member(info, "permissions", list)

    def connection(self, number: int) -> Json:
        """A connection's settings, with its URI. Superset masks the password."""
        return dict(_member(self._get(_request(f"database/{number}/connection")), "result", dict))

    def datasets(self, numbers: Iterable[int], columns: Sequence[str]) -> Iterator[tuple[int, Json | Error]]:
        """Each dataset's details, or the error that came instead, as they arrive."""
        waiting = iter(numbers)
        flight: http.InFlight[tuple[int, http.Request]] = http.InFlight()
        room = 2 * http.service().concurrency
        while True:
            # Requests are made late, so that they carry the latest token.
            for number in islice(waiting, room - len(flight)):
                request = _request(f"dataset/{number}", columns=columns, keys=["none"])
                flight.start(replace(request, headers=self.headers), (number, request))
            if not flight:
                return
            (number, request), outcome = next(flight)
            yield number, self._details(request, outcome)

    def _details(self, request: http.Request, outcome: http.Outcome) -> Json | Error:
        try:
            try:
                response = outcome.result()
            except AuthError:
                response = self._get(request)
            return dict(_member(response, "result", dict))
        except AuthError:
            raise
        except Error as error:
            return error

    def _page(self, resource: str, **query: object) -> tuple[list[Json], int]:
        response = self._get(_request(f"{resource}/", keys=["none"], **query))
        return _member(response, "result", list), _member(response, "count", int)

    def _get(self, request: http.Request) -> http.Response:
        try:
            return replace(request, headers=self.headers).send()
        except AuthError:
            if self.options.username is None:
                raise
        # By default a token expires after 15 minutes.
        self.headers = self._log_in()
        return replace(request, headers=self.headers).send()

    def _log_in(self) -> dict[str, str]:
        if self.options.username is None:
            return {}
        password = secrets.get("password")
        if password is None:
            raise InvalidOptionsError('`username` needs a password: add `secrets = { password = "…" }` to the source')
        login = {"username": self.options.username, "password": password, "provider": self.options.provider}
        token = _member(http.post("/api/v1/security/login", json=login), "access_token", str)
        return {"authorization": f"Bearer {token}"}


def _request(path: str, **query: object) -> http.Request:
    # Superset's own pages write `q` in Rison, and it takes JSON too.
    return http.Request(f"/api/v1/{path}", params={"q": json.dumps(query, separators=(",", ":")) if query else None})


def _member(response: http.Response, name: str, kind: type) -> Any:
    """A member of a successful answer. An answer without it is an error, and never an empty list."""
    body = response.raise_for_status().json()
    if not isinstance(body, dict) or not isinstance(body.get(name), kind):
        raise UnsupportedError(f"the answer to {response.request.url} has no `{name}`; is this Superset's URL?")
    return body[name]
