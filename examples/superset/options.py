"""A source's options."""

from dataclasses import dataclass
from typing import Annotated, Literal


@dataclass(frozen=True)
class Options:
    username: Annotated[str | None, "Who logs in, with the secret `password`. Leave it out to use `auth`."] = None
    provider: Annotated[Literal["db", "ldap"], "Where Superset checks the password."] = "db"
    by_name: Annotated[
        tuple[str, ...], "Connections whose tables are found through `describes`, even if their URIs can be read."
    ] = ()
    page_size: Annotated[int, "How many items to ask for in each page. Superset may give fewer."] = 100

    def __post_init__(self) -> None:
        if self.page_size < 1:
            raise ValueError("`page_size` must be at least 1")
