"""API keys. Only a hash of each is stored, and encrypted, because Cypher can read any node."""

import hashlib
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Literal

import orjson

from graph import audit
from graph.errors import NotFound
from graph.installation import Installation
from graph.records import CREDENTIAL
from graph.stores import Transaction

type Role = Literal["admin", "service", "researcher"]


@dataclass(frozen=True)
class Key:
    id: str
    role: Role
    name: str
    created: str
    digest: str


def digest(key: str) -> str:
    """A key has 192 random bits, so a fast hash without salt is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


def create_key(site: Installation, role: Role, name: str, actor: str) -> tuple[Key, str]:
    """The record, and the key itself, which cannot be shown again."""
    id = secrets.token_hex(4)
    text = f"vouch_{id}_{secrets.token_hex(24)}"
    key = Key(id, role, name, datetime.now(UTC).isoformat(timespec="seconds"), digest(text))
    sealed = site.secret.seal(orjson.dumps(asdict(key)))

    def write(tx: Transaction) -> None:
        tx.put(CREDENTIAL, id=id, sealed=sealed)
        audit.record(tx, actor, "key created", id, role)
        tx.append("keys")

    site.store.write(write)
    return key, text


def list_keys(site: Installation) -> list[Key]:
    sealed = site.store.scan(CREDENTIAL)["sealed"]
    keys = (Key(**orjson.loads(site.secret.unseal(text))) for text in sealed)
    return sorted(keys, key=lambda key: (key.created, key.id))


def revoke_key(site: Installation, id: str, actor: str) -> None:
    """Takes the key's id, or the key itself."""
    id = id.removeprefix("vouch_").partition("_")[0]

    def write(tx: Transaction) -> None:
        if tx.one(CREDENTIAL, id) is None:
            raise NotFound("There is no such key. `vouch keys list` shows their ids.")
        tx.remove(CREDENTIAL, "id", [id])
        audit.record(tx, actor, "key revoked", id)
        tx.append("keys")

    site.store.write(write)
