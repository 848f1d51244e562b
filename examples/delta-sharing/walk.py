"""Walking a server's shares, schemas and tables, with many requests in flight."""

from dataclasses import dataclass, field

import entries
import protocol
from options import Options
from tributary_sdk import (
    AuthError,
    DeniedError,
    Emitter,
    Error,
    Id,
    NoAccess,
    NotFoundError,
    Scope,
    Unchanged,
    Unreadable,
    filters,
    http,
    log,
    progress,
    state,
)


@dataclass
class Listing:
    """The next page of an entry's children."""

    parent: Id | None
    token: str | None = None
    tokens_seen: set[str] = field(default_factory=set)
    names_seen: set[str] = field(default_factory=set)


@dataclass
class Search:
    """Asks by name for a stored entry that its listing left out, as a server may cut one short unseen."""

    id: Id


@dataclass
class TableRead:
    """A table's version, if `saved_version` may spare its metadata, and otherwise its metadata."""

    id: Id
    item: protocol.Item
    saved_version: int | None = None


Step = Listing | Search | TableRead


def is_wanted(id: Id) -> bool:
    return filters.wanted(id, levels_below=len(protocol.COLLECTIONS) - protocol.depth(id))


class Walk:
    def __init__(self, options: Options, out: Emitter) -> None:
        self.options, self.out = options, out
        self.flight: http.InFlight[Step] = http.InFlight()
        # A stack: a page's tables are read before the next page is, so that few wait at a time.
        self.to_do: list[Step] = [Listing(None)]

    def run(self) -> None:
        room = 2 * http.service().concurrency
        while self.to_do or self.flight:
            while self.to_do and len(self.flight) < room:
                step = self.to_do.pop()
                self.flight.start(self.request(step), step)
            step, outcome = next(self.flight)
            try:
                if isinstance(step, Listing):
                    self.take_page(step, protocol.read_page(outcome.result()))
                elif isinstance(step, Search):
                    self.take_found(step.id, outcome.result())
                elif step.saved_version is None:
                    self.take_metadata(step, protocol.read_metadata(outcome.result()))
                else:
                    self.take_version(step, protocol.read_version(outcome.result()))
            except AuthError:
                raise
            except Error as error:
                self.take_failure(step, error)

    def request(self, step: Step) -> http.Request:
        if isinstance(step, Listing):
            return protocol.list_children(step.parent, self.options.page_size, step.token)
        if isinstance(step, Search) and not protocol.is_table(step.id):
            return protocol.list_children(step.id, 1)
        if isinstance(step, Search) or step.saved_version is None:
            return protocol.query_metadata(step.id, self.options.reader_features)
        return protocol.query_version(step.id)

    def take_page(self, listing: Listing, page: protocol.Page) -> None:
        if page.next_token in listing.tokens_seen:
            raise Error("the server's pages go round in a circle")
        if page.next_token:
            listing.token = page.next_token
            listing.tokens_seen.add(page.next_token)
            self.to_do.append(listing)
        for item in page.items:
            # Pages overlap when the listing changes between them.
            if item.name not in listing.names_seen:
                listing.names_seen.add(item.name)
                self.take_item(listing.parent, item)
        if not page.next_token:
            self.out.listed(listing.parent)
            self.search_for_unlisted(listing)

    def search_for_unlisted(self, listing: Listing) -> None:
        # The protocol's names ignore case, so after a change of case the old name still answers.
        listed = {name.casefold() for name in listing.names_seen}
        for id in state.children(listing.parent):
            if id.name.casefold() not in listed and is_wanted(id):
                self.to_do.append(Search(id))

    def take_found(self, id: Id, response: http.Response) -> None:
        response.raise_for_status()
        log.warning(f"the server's listing leaves out {'.'.join(id.names)}, which it still has")
        self.out.mark(id, Unchanged())
        if not protocol.is_table(id):
            self.to_do.append(Listing(id))

    def take_item(self, parent: Id | None, item: protocol.Item) -> None:
        collection = protocol.COLLECTIONS[protocol.depth(parent)]
        id = parent.child(collection, item.name) if parent else Id(collection, item.name)
        if not is_wanted(id):
            return
        progress.expect(1)
        if collection == "tables":
            saved = state.load(id)
            self.to_do.append(TableRead(id, item, saved["version"] if saved and saved["item"] == item.digest else None))
        else:
            self.out.entry(entries.share(id, item) if collection == "shares" else entries.schema(id))
            self.to_do.append(Listing(id))

    def take_version(self, table: TableRead, version: int | None) -> None:
        if version == table.saved_version:
            self.out.mark(table.id, Unchanged())
        else:
            self.to_do.append(TableRead(table.id, table.item))

    def take_metadata(self, table: TableRead, metadata: protocol.Metadata) -> None:
        self.out.entry(entries.table(table.id, table.item, metadata))
        # With no id, a table that was dropped and made anew could come back at the same version.
        if self.options.incremental and table.item.id:
            state.save({"item": table.item.digest, "version": metadata.version}, table.id)

    def take_failure(self, step: Step, error: Error) -> None:
        """Something is gone only if a complete listing lacks it, and asking for it gives a 404."""
        if isinstance(step, Search) and isinstance(error, NotFoundError):
            return
        status = NoAccess(error) if isinstance(error, DeniedError) else Unreadable(error)
        if isinstance(step, Listing):
            if step.parent is None:
                raise error
            self.out.mark(Scope(step.parent), status)
        elif isinstance(step, TableRead) and step.saved_version is not None:
            # An old server has no call for the version.
            self.take_version(step, None)
            return
        else:
            self.out.mark(step.id, status)
        if isinstance(status, NoAccess):
            # Of what the catalog does not hold, the host says nothing.
            log.warning(error)
