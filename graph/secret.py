"""Keyed hashes and encryption, under a secret that is kept outside the graph.

The hashing key itself is random, and stored in the graph encrypted with that secret. So a backup
can move to an installation with another secret, and a wrong secret is noticed at once.
"""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from graph.errors import InvalidInput
from graph.settings import Settings
from graph.stores import Store, Transaction


class Secret:
    def __init__(self, key: bytes) -> None:
        self.key = key

    def digest(self, purpose: str, text: str) -> str:
        """128 bits of keyed BLAKE2b. Digests for different purposes cannot be matched up."""
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(
            data, digest_size=16, key=self.key, person=purpose.encode()
        ).hexdigest()

    def seal(self, data: bytes) -> str:
        return self._cipher.encrypt(data).decode()

    def unseal(self, sealed: str) -> bytes:
        return self._cipher.decrypt(sealed)

    @cached_property
    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self.digest("seal", "").encode()))


def outside_secret(settings: Settings, *, create: bool = True) -> Secret:
    """From `VOUCH_SECRET`, or else from a file in the home folder."""
    path = settings.folder() / "secret"
    if settings.secret:
        text = settings.secret.get_secret_value()
    else:
        if create and not path.exists():
            _create(path)
        text = path.read_text()
    return Secret(hashlib.sha256(text.strip().encode()).digest())


def load_secret(settings: Settings, store: Store) -> Secret:
    """The installation's hashing key, made on first use."""

    def create(tx: Transaction) -> str:
        if not tx.head()["sealed"]:
            tx.set_head(sealed=outside_secret(settings).seal(secrets.token_bytes(32)))
        return str(tx.head()["sealed"])

    return unsealed(settings, store.name, store.head()["sealed"] or store.write(create))


def unsealed(settings: Settings, store: str, sealed: str) -> Secret:
    try:
        return Secret(outside_secret(settings, create=False).unseal(sealed))
    except InvalidToken:
        fault = "another secret"
    except FileNotFoundError:
        fault = f"a secret, and there is none in VOUCH_SECRET or {settings.home / 'secret'}"
    raise InvalidInput(
        f"{store} was set up with {fault}. Set VOUCH_SECRET to the one that it first had: that "
        "variable's value then, or else the file `secret` in that VOUCH_HOME."
    )


def _create(path: Path) -> None:
    """Whole or not at all, and the first of two racing processes wins."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_hex(32))
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
