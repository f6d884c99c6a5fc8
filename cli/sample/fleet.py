"""A few work phones, inventoried twice, and an update between that turns an allowed app greedy."""

from pathlib import Path
from random import Random

from cli.sample.catalogue import invent_apps

_OWNERS = ("aaron", "abdul", "adele", "nuala", "pia", "ryan")
_SYSTEM = ("com.android.settings", "com.android.systemui")
_SCANNER, _SPY = "org.example.quickscan", "org.example.syncservice"
_HEADER = "id,name,category,description,version,version_code,permissions,verdict"
_LISTING = f"{_SCANNER},Quick Scan,Tools,Scans QR codes and barcodes in a moment."
_RELEASES = (
    "1.0,10,CAMERA|INTERNET,benign",
    "2.0,20,CAMERA|INTERNET|READ_CONTACTS|READ_SMS,",
)


def write_fleet(folder: Path) -> list[Path]:
    """Two folders, to import in turn after the sample. Every run writes the same bytes."""
    random = Random(2026)
    ids = [app.id for app in invent_apps(random)]
    before, after = steps = [folder / "before", folder / "after"]
    for step, release in zip(steps, _RELEASES, strict=True):
        step.mkdir(parents=True, exist_ok=True)
        (step / "apps.csv").write_text(f"{_HEADER}\n{_LISTING},{release}\n")
    (after / "blocklist.csv").write_text(f"package,label\n{_SPY},an invented tracker\n")
    for number, owner in enumerate(_OWNERS):
        dropped, added, *kept = random.sample(ids, 10)
        spied = [_SPY] if number == 0 else []
        _write_list(before, owner, [*kept, dropped, f"{_SCANNER} versionCode:10"])
        code = 10 if number % 3 == 2 else 20  # some have not updated
        _write_list(after, owner, [*kept, added, *spied, f"{_SCANNER} versionCode:{code}"])
    return steps


def _write_list(folder: Path, owner: str, packages: list[str]) -> None:
    lines = "".join(f"package:{package}\n" for package in (*_SYSTEM, *packages))
    (folder / f"user={owner},device=work phone.txt").write_text(lines)
