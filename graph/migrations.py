"""Format versions, and the steps from each to the next.

Opening an older store first adds whatever the schema declares and the store lacks. The steps
then move the data, in one transaction with the new version number.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from graph.errors import InvalidInput
from graph.records import HEAD

if TYPE_CHECKING:
    from graph.stores.base import Transaction

# STEPS[n - 1] turns format n into format n + 1.
STEPS: list[Callable[[Transaction], None]] = [
    lambda _: None,  # format 2 only adds labels, relationships and properties
    lambda _: None,  # as does format 3
]


def current_format() -> int:
    return len(STEPS) + 1


def is_due(found: int, where: str) -> bool:
    """Whether data of this format must be migrated. A newer format is refused."""
    if found > current_format():
        raise InvalidInput(
            f"{where} has format {found}, and this release of Vouch reads up to format "
            f"{current_format()}. Upgrade Vouch."
        )
    return found < current_format()


def migrate(tx: Transaction) -> dict[str, Any]:
    if not tx.count(HEAD):
        tx.set_head(format=current_format(), position=0, changes=0, imports=0, erased_at=0)
    for step in STEPS[tx.head()["format"] - 1 :]:
        step(tx)
    tx.set_head(format=current_format())
    return tx.head()
