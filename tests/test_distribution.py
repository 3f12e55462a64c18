"""Does it work once installed outside the checkout, with nothing but the locked run-time dependencies?"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import venv
from importlib import metadata
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.processes import Process, report_of
from tests.support.site import html

ROOT = Path(__file__).parent.parent
PARTS = ("api", "cli", "crawler", "indexer", "notifier", "scheduler")
PACKAGES = {"sitewarden", *(f"sitewarden_{name}" for name in PARTS)}


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def locked(name):
    pins = (Requirement(line.rstrip(" \\")) for line in re.findall(r"^\w.*", (ROOT / name).read_text(), re.MULTILINE))
    return {pin.name: str(pin.specifier)[2:] for pin in pins if not pin.marker or pin.marker.evaluate()}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit would hold it."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("source", "compiler"),
    [("wheel", "cc"), pytest.param("git", "cc", marks=pytest.mark.slow), ("wheel", "no-such-compiler")],
)
def test_check_and_serve_work_when_installed(source, compiler, repository, tmp_path, site):
    pip = (sys.executable, "-m", "pip", "--isolated")
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
    project = repository if source == "wheel" else f"git+{repository.as_uri()}"
    run(*pip, "wheel", *offline, "-w", tmp_path, project, env=os.environ | {"CC": compiler})
    venv.create(home := tmp_path / "venv", symlinks=True)
    run(*pip, "--python", home / "bin/python", "install", *offline, *tmp_path.glob("*.whl"))
    [installed] = home.glob("lib/*/site-packages")
    assert {path.name for path in installed.iterdir() if path.suffix != ".dist-info"} == PACKAGES
    for name in locked("requirements.lock"):
        distribution = metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (installed / top).exists():
                (installed / top).symlink_to(distribution.locate_file(top))
    is_accelerated = "from sitewarden.detect import native; print(native.ENABLED)"
    assert run(home / "bin/python", "-c", is_accelerated, cwd=tmp_path).strip() == str(compiler == "cc")
    assert any(tmp_path.glob("*-none-any.whl")) == (compiler != "cc")

    program, statuses = home / "bin/sitewarden", []
    for text in ("The north pier is open. Updated 2 days ago.", "The north pier is closed. Updated 3 days ago."):
        site.pages["/"] = html(text)
        statuses.append(report_of("check", site.url(), "--rate", 99, program=program, cwd=tmp_path)[1]["status"])
    assert statuses == ["baseline", "changed"]
    serve = Process(tmp_path / "serve.log", "serve", settings={"SITEWARDEN_ADMIN_TOKEN": "token"}, program=program)
    try:
        assert [website["url"] for website in serve.wait_until_ready().api("GET", "/websites")["items"]] == [site.url()]
        with urlopen(f"{serve.url}/sign-in") as page:
            assert b"<form" in page.read()
    finally:
        serve.stop(signal.SIGKILL)


def test_an_editable_install_builds_the_accelerator_in_place_and_leaves_no_stale_one(repository, tmp_path):
    checkout = shutil.copytree(repository, tmp_path / "checkout")
    build = (sys.executable, "-c", f"import hatchling.build; hatchling.build.build_editable({str(tmp_path)!r})")
    for compiler, modules in (("cc", 1), ("false", 0)):
        run(*build, cwd=checkout, env=os.environ | {"CC": compiler})
        assert len(list(checkout.glob("shared/sitewarden/detect/_accelerator.*.so"))) == modules
        assert not run("git", "status", "--porcelain", cwd=checkout)


def test_the_locks_agree_with_each_other_and_with_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    runtime, development = locked("requirements.lock"), locked("requirements-dev.lock")
    assert runtime.items() <= development.items()
    for pins, wanted in ((runtime, project["dependencies"]), (development, project["optional-dependencies"]["dev"])):
        for requirement in map(Requirement, wanted):
            assert canonicalize_name(requirement.name) in pins, f"{requirement} is not locked; run `make lock`"
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_compose_has_the_three_servers_on_loopback_only():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert set(services) == {"rabbitmq", "mysql", "mongodb"}
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service["ports"])
