"""A list takes a shortcut past Flask unless it has an `Origin`. No caller can tell."""

from graph.keys import create_key

PATHS = [
    "alice/recommendations",
    "alice/recommendations?n=3&offset=2&order=safest&n=5",
    "alice/recommendations?location=gym&time=2026-11-16T23:00&context.weather=rain",
    "alice/recommendations?category=games",
    "alice/recommendations?n=0",
    "alice/recommendations?time=yesterday",
    "alice/recommendations/recommendations",
    "%20alice/recommendations",
    "a/b%2F%C3%A9/recommendations",
    "a%00b/recommendations",
    "/recommendations",
    "../apps/org.example.dosewise/recommendations",
]


def test_a_list_and_its_refusals_are_the_same_either_way(api):
    def answer(path, key, **headers):
        given = api("GET", f"/v1/users/{path}", key=key, headers={"X-Request-Id": "a", **headers})
        return given.status_code, dict(given.headers), given.json | {"id": None}

    token = api("POST", "/v1/users/alice/tokens").json["token"]
    researcher = create_key(api.site, "researcher", "", "test")[1]
    statuses = set()
    for key in (api.key, token, researcher, "wrong"):
        for path in PATHS:
            direct = answer(path, key)
            assert direct == answer(path, key, Origin="https://shop.example"), path
            statuses.add(direct[0])
    assert statuses == {200, 401, 403, 404, 422}
