"""What an app's latest update changed."""

from dataclasses import dataclass

from graph.stores.base import Ids, Transaction
from graph.versions import Version, current_versions, other_versions


@dataclass(frozen=True)
class Update:
    app: str
    before: str | None  # the versions' names, where they have any
    after: str | None
    gained: list[str]  # permissions that are new, or now reach later API levels
    lost: list[str]
    signer_changed: bool
    target_lowered: bool

    def describe(self) -> str:
        """Empty if the update changed nothing that bears on safety."""
        changes = (
            self.gained and f"gains {', '.join(self.gained)}",
            self.lost and f"drops {', '.join(self.lost)}",
            self.signer_changed and "has another signer",
            self.target_lowered and "targets an older Android",
        )
        since = f"Since {self.before}" if self.before not in (None, self.after) else "As updated"
        listed = "; ".join(change for change in changes if isinstance(change, str))
        return listed and f"{since}, it {listed}"


def updates(tx: Transaction, ids: Ids) -> dict[str, Update]:
    """Each app's current version beside the one that it replaced, or else the next older one."""
    others = other_versions(tx, ids)
    found = {}
    for app, now in sorted(current_versions(tx, others).items()):
        earlier = (old for old, turn in others[app] if turn or old.is_older_than(now))
        if old := next(earlier, None):
            found[app] = compare(app, old, now)
    return found


def compare(app: str, old: Version, new: Version) -> Update:
    before, after = old.reach, new.reach
    known = old.permissions is not None and new.permissions is not None
    return Update(
        app,
        old.label,
        new.label,
        gained=[name for name, level in after.items() if known and level > before.get(name, 0)],
        lost=[name for name in before if known and name not in after],
        signer_changed=new.has_other_signer_than(old),
        target_lowered=new.targets_less_than(old),
    )
