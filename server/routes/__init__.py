"""The API: a blueprint for each resource."""

from server.routes import apps, cypher, data, events, fleet, health, jobs, keys, users, widget

BLUEPRINTS = [
    each.blueprint
    for each in (users, apps, fleet, events, cypher, jobs, keys, data, health, widget)
]
