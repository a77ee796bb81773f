"""A TOML config, in which a server is a table under a root key."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table


def load(text: str) -> dict[str, Any]:
    return tomllib.loads(text)


def put(text: str, root: str, name: str, entry: dict[str, Any]) -> str:
    document: Any = tomlkit.parse(text)
    servers = document.get(root, {})
    if not isinstance(servers, dict) or not isinstance(servers.get(name, {}), dict):
        raise ValueError(f"{root} does not hold tables")
    if name in servers:
        _update(servers[name], entry)
    elif isinstance(servers, InlineTable):
        servers[name] = _item(entry)
    else:
        # At the end, the table comes between no comment and what that comment is about.
        lines = (f"{key} = {_item(value).as_string()}" for key, value in entry.items())
        table = "\n".join([f"[{root}.{name}]", *lines])
        return f"{text}\n{table}\n" if text.endswith("\n") else f"{text}\n\n{table}" if text else f"{table}\n"
    return tomlkit.dumps(document)


def remove(text: str, root: str, name: str) -> str:
    document: Any = tomlkit.parse(text)
    # Deleting a table would take with it the comments above the next one, so its header is cut by itself.
    header = rf"""(?m)(^\n)?^[ \t]*\[{root}\.["']?{name}["']?(\.[^\]\n]+)?\].*\n?"""
    if re.search(header, text):
        _empty(document[root][name])
    else:
        del document[root][name]
    rest = re.sub(header, "", tomlkit.dumps(document))
    if name in load(rest).get(root, {}):
        raise ValueError(f"the table {root}.{name} has to be removed by hand")
    return rest if text.endswith("\n") else rest.removesuffix("\n")


def _update(table: Any, entry: dict[str, Any]) -> None:
    for key in [key for key in table if key not in entry]:
        del table[key]
    for key, value in entry.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = _item(value)


def _empty(table: Any) -> None:
    for key in list(table):
        if isinstance(table[key], Table):
            _empty(table[key])
        else:
            del table[key]


def _item(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update(value)
    return table
