"""One-time codes that log in to the console as a key would."""

import secrets
from datetime import UTC, datetime, timedelta

from graph.keys import digest
from graph.records import LINK
from graph.stores import Store, Transaction

LIFETIME = timedelta(hours=1)


def create_code(store: Store, key_id: str) -> str:
    code, now = secrets.token_urlsafe(24), datetime.now(UTC)

    def write(tx: Transaction) -> None:
        links = tx.scan(LINK)
        tx.remove(LINK, "id", links.filter(links["expires"] < now)["id"])
        tx.put(LINK, id=digest(code), key=key_id, expires=now + LIFETIME)

    store.write(write)
    return code


def redeem_code(store: Store, code: str) -> str | None:
    """The key's id, to the first who asks in time."""

    def write(tx: Transaction) -> str | None:
        link = tx.one(LINK, digest(code))
        tx.remove(LINK, "id", [digest(code)])
        return link["key"] if link and link["expires"] > datetime.now(UTC) else None

    # A wrong code is turned away without holding up the writers.
    return store.write(write) if store.read(lambda tx: tx.one(LINK, digest(code))) else None
