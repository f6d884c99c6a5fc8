import re
import tomllib
from xml.etree import ElementTree

import pytest

from tests.deployment.compose import ROOT, SECRETS, read_services

pytestmark = pytest.mark.usefixtures("compose")


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name} is missing a value: set it in .env"):
        read_services(tmp_path, **{name: ""})


@pytest.mark.parametrize(
    ("variables", "address"),
    [({}, ("127.0.0.1", "8000")), ({"PUBLISH": "0.0.0.0:80"}, ("0.0.0.0", "80"))],
)
def test_only_the_server_is_published_and_on_loopback_unless_told(tmp_path, variables, address):
    published = [
        (name, port["host_ip"], port["published"])
        for name, service in read_services(tmp_path, **variables).items()
        for port in service.get("ports", ())
    ]
    assert published == [("server", *address)]


def test_every_service_is_checked_and_restarted_and_what_it_stores_is_kept(tmp_path):
    services = read_services(tmp_path)
    assert all(s["healthcheck"]["test"] and s["restart"] != "no" for s in services.values())
    volumes = {
        name: {volume["target"]: volume["source"] for volume in service.get("volumes", ())}
        for name, service in services.items()
    }
    home = re.search(r"VOUCH_HOME=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    assert volumes["server"][home] == volumes["worker"][home]
    assert volumes["neo4j"]["/data"]


def test_the_deployed_neo4j_is_the_one_that_is_tested(tmp_path):
    tested = ElementTree.parse(ROOT / ".ci/neo4j/pom.xml").findtext(".//{*}dependency/{*}version")
    assert read_services(tmp_path)["neo4j"]["image"] == f"neo4j:{tested}"


def test_the_image_holds_every_package_on_the_tested_python_and_is_not_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert f"FROM python:{(ROOT / '.python-version').read_text().strip()}-slim" in dockerfile
    assert int(re.findall(r"^USER (\d+)$", dockerfile, re.MULTILINE)[-1]) > 0
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {
        *project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"],
        "pyproject.toml",
    }
    admitted = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {*needed, project["project"]["readme"]} <= set(admitted)
