"""The API: a blueprint for each resource."""

from server.routes import (
    apps,
    cypher,
    data,
    events,
    fleet,
    health,
    jobs,
    keys,
    lists,
    quality,
    rule_tables,
    rules,
    users,
    widget,
)

BLUEPRINTS = [
    each.blueprint
    for each in (
        users,
        rules,
        lists,
        apps,
        fleet,
        events,
        cypher,
        rule_tables,
        jobs,
        quality,
        keys,
        data,
        health,
        widget,
    )
]
