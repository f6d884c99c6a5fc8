"""From paths to readings: which files there are, and which table and format each holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from graph.android.finding import BASE, apks_in, is_apk
from graph.errors import InvalidInput, OptionNeeded
from graph.files import blocklists, call_logs, indexes, packages, play
from graph.files.apks import read_apks
from graph.files.cells import Cells
from graph.files.delimited import read_delimited
from graph.files.header import Header
from graph.files.objects import read_json, read_objects
from graph.files.opening import (
    JSON,
    UNSUPPORTED,
    WORKBOOKS,
    check_encoding,
    format_of,
    naming,
    utf8,
)
from graph.files.options import MAX_BYTES, ReadOptions, limit
from graph.files.parquet import read_parquet
from graph.files.plain import plain_columns
from graph.files.reading import Reading, assemble, validate
from graph.files.workbook import find_header, read_sheet, sheets
from graph.tables import (
    APPS,
    BLOCKLIST,
    CALLS,
    CONTEXT,
    INSTALLS,
    INVENTORIES,
    RULES,
    TABLES,
    VERSIONS,
    Table,
)

_FORMATS = (".csv", ".tsv", ".txt", ".parquet", *JSON, *WORKBOOKS)
_PASSED_OVER = re.compile(r"[.~]|(readme|licen[cs]e|changelog|notes)\b", re.IGNORECASE)
_NAMES = ", ".join(TABLES)
_NO_TABLE = (
    "names no table.",
    f"Start its name with one of {_NAMES}; import it by itself with {{table=TABLE}}; "
    "or move it away.",
)
# Their names may also describe a file of another table, as in apps-blocklist.csv.
_LESSER = (VERSIONS, BLOCKLIST, INVENTORIES, RULES)
_DEFAULTS = ReadOptions()


def read(
    paths: Sequence[Path],
    table: str | None = None,
    options: ReadOptions = _DEFAULTS,
    matched: dict[str, dict[str, str | None]] | None = None,
) -> list[Reading]:
    """A reading for each file or sheet. A fault of a whole file raises InvalidInput.

    Even then, `matched` is told for each table what each of its file's columns was taken for.
    """
    if table is not None and table.strip().lower() not in TABLES:
        raise InvalidInput(f"There is no table called {table}. The tables are {_NAMES}.")
    check_encoding(options.encoding)
    stated = TABLES[table.strip().lower()] if table else None
    used: set[str] = set()
    headers = {t: Header(t, options.rename, used, matched) for t in TABLES.values()}
    files = {file.resolve(): file for path in paths for file in _files(path)}
    names = Counter(file.name for file in files.values())
    readings, logs, apks = [], [], {}
    for file in files.values():
        name = file.name if names[file.name] == 1 else str(file)
        if is_apk(file):
            with naming(name):
                _require(APPS, stated)
            apks[file] = str(file) if file.name == BASE else name
        elif _is_call_log(file, name, options):
            with naming(name):
                _require(CALLS, stated)
                logs.append(call_logs.read_call_log(name, file, options))
        else:
            readings += _read_file(file, name, stated, headers, options)
    # Where backups overlap, the older is believed: its clock is nearer to that of the call.
    readings += sorted(logs, key=lambda log: (log.frame["time"].cast(int).max() or 0, log.name))
    readings += read_apks(apks)
    if (options.user or options.device) and not (logs or any(r.is_inventory for r in readings)):
        raise InvalidInput(
            "A user or device is named, but no file is a call log or a list of packages."
        )
    for old, new in options.rename.items():
        if old not in used:
            raise InvalidInput(
                f"The renaming {old}={new} fits no file. Write it as FILE_COLUMN=TABLE_COLUMN."
            )
    return readings


def read_as(path: Path, table: Table, options: ReadOptions) -> Reading:
    """One file or sheet of a table that is not imported."""
    check_encoding(options.encoding)
    with naming(path.name):
        limit(path.stat().st_size, MAX_BYTES, "bytes")
    headers = {each: Header(each, options.rename) for each in (table, *TABLES.values())}
    first, *others = _read_file(path, path.name, table, headers, options)
    if others:
        raise OptionNeeded(f"{path.name} has several sheets that fit.", "Name one with {sheet}.")
    return first


def sheet_names(path: Path) -> list[str]:
    """Those of a workbook. Any other file has none."""
    with naming(path.name):
        return [title for title, _ in sheets(path)] if format_of(path) in WORKBOOKS else []


def read_records(records: Sequence[Mapping[str, Any]], table: Table, name: str) -> Reading:
    """JSON objects, converted as a file's rows are. Rows count from 0."""
    if columns := plain_columns(records, table):
        return assemble(name, table, columns, [])
    with naming(name):
        cells = read_objects(enumerate(records), Header(table), {})
        try:
            return validate(name, table, cells, _DEFAULTS, posted=True)
        except OptionNeeded as doubt:  # a request has no options to pass
            raise InvalidInput(f"{doubt.cause} Send ISO 8601 times and JSON numbers.") from None


def _named(name: str) -> Table | None:
    """The table that a name starts with, unless it mentions another too."""
    words = re.findall(r"[^\W\d_]+", name.lower())
    mentioned = {TABLES[word] for word in words if word in TABLES}
    if len(mentioned) > 1:
        mentioned -= {*_LESSER, CONTEXT} - {TABLES.get(words[0])}
    if mentioned <= {BLOCKLIST} and blocklists.NAMES.intersection(words):
        return BLOCKLIST
    return TABLES.get(words[0]) if len(mentioned) == 1 else None


def _require(table: Table, stated: Table | None) -> None:
    if stated not in (None, table):
        raise InvalidInput(f"holds {table.name}, and can be read as no other table.")


def _files(path: Path) -> list[Path]:
    with naming(str(path)):
        if not path.is_dir():
            limit(path.stat().st_size, MAX_BYTES, "bytes")
            return [path]
        entries = [p for p in sorted(path.iterdir()) if not _PASSED_OVER.match(p.name)]
        for entry in entries:
            table = _named(entry.name)
            if entry.is_dir() and table and table not in _LESSER and not apks_in(entry):
                raise OptionNeeded(
                    f"holds the folder {entry.name}.",
                    f"Import that by itself, with {{table={table.name}}}.",
                )
        files = [p for p in entries if not p.is_dir() and _is_input(p)]
        files += apks_in(path)
        if not files:
            raise InvalidInput(f"holds no tables. Expected files such as usage.csv, for {_NAMES}.")
    return [file for entry in files for file in _files(entry)]


def _is_input(path: Path) -> bool:
    """A file in a format that Vouch does not read is passed over, unless its name says it is."""
    if format_of(path) in indexes.INDEX_SUFFIXES and "index" in path.name.lower():
        return True
    if _is_call_log(path, path.name, _DEFAULTS):
        return True
    unread = format_of(path) in (*UNSUPPORTED, ".xml") and _named(path.name) not in (None, *_LESSER)
    return format_of(path) in _FORMATS or unread


def _is_call_log(path: Path, name: str, options: ReadOptions) -> bool:
    with naming(name):
        return format_of(path) == ".xml" and call_logs.is_call_log(path, options.encoding)


def _read_file(
    path: Path,
    name: str,
    stated: Table | None,
    headers: Mapping[Table, Header],
    options: ReadOptions,
) -> list[Reading]:
    if format_of(path) in WORKBOOKS:
        return _read_workbook(path, name, stated, headers, options)
    with naming(name):
        if format_of(path) in UNSUPPORTED:
            raise InvalidInput("is in a format that Vouch does not read. Save it as CSV or xlsx.")
        if format_of(path) == ".xml":
            call_logs.refuse_messages(path, options.encoding)
        if format_of(path) == ".aab":
            raise InvalidInput("is an App Bundle. Make APKs of it with `bundletool build-apks`.")
        if format_of(path) == ".jar":
            _require(APPS, stated)
            return indexes.read_index(name, indexes.unpack_jar(path), options.language)
        table = stated or _named(path.name)
        if format_of(path) != ".parquet":
            return _read_text(path, name, stated, headers, options)
        if table is None:
            raise OptionNeeded(*_NO_TABLE)
        return [_checked(name, table, read_parquet(path, headers[table]), options)]


def _read_text(
    path: Path,
    name: str,
    stated: Table | None,
    headers: Mapping[Table, Header],
    options: ReadOptions,
) -> list[Reading]:
    """Android's own formats are known by their content, and a table by its file's name."""
    data, is_json = utf8(path, options.encoding), format_of(path) in JSON
    if format_of(path) == ".xml" or (is_json and indexes.is_json_index(data)):
        readings = indexes.read_index(name, data, options.language)
        _require(APPS, stated)  # only now is it known to be an index
        return readings
    table = stated or _named(path.name) or (APPS if play.is_listing(data) else None)
    if packages.is_package_list(data) or (not table and (options.user or b"\npackage:" in data)):
        _require(INSTALLS, stated)
        return [packages.read_packages(name, path.name, data, options)]
    if table is None:
        raise OptionNeeded(*_NO_TABLE)
    cells = blocklists.read_plain_list(data) if table is BLOCKLIST else None
    cells = cells or (read_json if is_json else read_delimited)(data, headers[table])
    return [_checked(name, table, cells, options)]


def _checked(name: str, table: Table, cells: Cells, options: ReadOptions) -> Reading:
    if table is BLOCKLIST:
        return blocklists.validate_blocklist(name, cells, options)
    if table is APPS and play.has_listing_columns(cells):
        return play.validate_listing(name, cells, options)
    return validate(name, table, cells, options)


def _read_workbook(
    path: Path,
    name: str,
    stated: Table | None,
    headers: Mapping[Table, Header],
    options: ReadOptions,
) -> list[Reading]:
    with naming(name):
        book = dict(sheets(path))
        if not book:
            raise InvalidInput("is empty. Its first row must name the columns.")
        if options.sheet is not None:
            if options.sheet not in book:
                raise InvalidInput(f"has no such sheet. Its sheets are {', '.join(book)}.")
            book = {options.sheet: book[options.sheet]}

    def fits(title: str, table: Table) -> bool:
        whole, named = headers[table].score(find_header(book[title], headers[table])[1])
        return whole and named > 0

    def read_one(title: str, table: Table | None) -> Reading:
        label = f"{name}, sheet {title}" if len(book) > 1 else name
        with naming(label):
            if table is None:
                raise OptionNeeded(*_NO_TABLE)
            return _checked(label, table, read_sheet(book[title], headers[table]), options)

    default = stated or _named(path.name)
    chosen: dict[str, Table | None] = {}
    with naming(name):
        for title in book:
            table = _named(title)
            # A sheet called Versions, Context or Rules may as well be about the workbook itself.
            if table and (table not in (VERSIONS, CONTEXT, RULES) or fits(title, table)):
                if stated in (None, table):
                    chosen[title] = table
            elif any(
                fits(title, table)
                for table in ([default] if default else set(headers) - {BLOCKLIST})
            ):
                chosen[title] = default
    # With no sheet that fits, the largest is read: its error says what is missing.
    chosen = chosen or {max(book, key=lambda title: len(book[title])): default}
    return [read_one(title, table) for title, table in chosen.items()]
