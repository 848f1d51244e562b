"""Keeping the credentials that people put in a table's settings out of the catalog."""

import re

# A setting whose name holds one of these, less its punctuation, is left out.
_SECRET_NAMES = re.compile(
    "secret|password|passwd|passphrase|token|credential|accesskey|accountkey|apikey|privatekey|encryptionkey|ssekey"
    "|sharedkey|authorization|connectionstring|jaasconfig"
)
_SECRET_WORDS = {"pwd", "pass", "sas"}
# So is one whose value holds one of these.
_SECRET_VALUES = re.compile("password=|pwd=|secret=|token=|accountkey=|sig=|signature=|private key")


def is_credential(name: str, value: str) -> bool:
    words = re.split(r"[\W_]", name.lower())
    return bool(
        _SECRET_NAMES.search("".join(words))
        or _SECRET_WORDS.intersection(words)
        or _SECRET_VALUES.search(value.lower())
        or without_login(value) != value
    )


def without_login(location: str) -> str:
    """A location less any `user:password@`. Azure's `container@account` is no login, and stays."""
    scheme, _, rest = location.partition("://")
    login, at, place = rest.partition("@")
    user, colon, secret = login.partition(":")
    # A secret key may hold a slash, but none comes before the colon; and a port is only digits.
    port = re.match(r"([0-9]{1,5})/", secret)
    is_ipv6 = re.match(r"\[[0-9A-Fa-f:.]+\](:[0-9]+)?/", login)
    if at and colon and "/" not in user and not is_ipv6 and not (port and int(port[1]) < 1 << 16):
        return f"{scheme}://{place}"
    return location
