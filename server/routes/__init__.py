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
    users,
    widget,
)

BLUEPRINTS = [
    each.blueprint
    for each in (
        users,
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
