"""Keeps every test away from the real user's folders, agents and keys."""

import gc
import os
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests.forks import FORKS
from tests.github import GitHub
from tests.model import Model
from tests.world import NOON, Checkout, World, git

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
gc.set_threshold(100_000, 20, 20)  # as the program does

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ.get("CORPUS_DIR", ROOT.parent / "shared" / "corpus")).absolute()
AMBIENT = dict(os.environ)
FOREIGN = (
    "ANTHROPIC_",
    "AWS_",
    "GOOGLE_",
    "CLOUD_ML_",
    "CLAUDE",
    "CODEX_",
    "OPENAI_",
    "COPILOT_",
    "GEMINI_",
    "OPENCODE_",
    "PI_",
    "LEARNINGS_",
    "DAGSTER_",
    "XDG_",
    "GIT_",
    "GH_",
    "HF_HOME",
    "GITHUB_",
)
CRONTAB = """#!/bin/sh
case $1 in
-l) cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; } ;;
-r) rm "$HOME/crontab" ;;
*) cat > "$HOME/crontab" ;;
esac
"""


def pytest_addoption(parser):
    parser.addoption("--through-dagster", action="store_true", help="Record every test's nights in Dagster.")


def pytest_configure(config):
    World.is_recording = config.getoption("--through-dagster")


def pytest_sessionfinish():
    FORKS.close()


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A folder for the front of PATH, in which the agents' and the timers' names lead nowhere."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("claude", "codex", "crontab", "systemctl", "launchctl"):
        (folder / name).symlink_to(shutil.which("false"))
    return folder


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch, programs):
    """A scratch HOME, a clean environment and a set clock, for the test and every process it starts."""
    folder = tmp_path / "user"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(FOREIGN)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("TEST_NOW", str(NOON.timestamp()))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/clock"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")  # a call by mistake goes nowhere
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(programs), str(Path(sys.executable).parent), AMBIENT["PATH"]])
    )
    return folder


@pytest.fixture
def system(user, monkeypatch):
    """Stand-ins for the timers' programs."""
    (user / "bin").mkdir()
    for name in ("systemctl", "launchctl", "crontab"):
        (user / "bin" / name).write_text(
            CRONTAB if name == "crontab" else '#!/bin/sh\necho "$*" >> "$HOME/told"\n'
        )
        (user / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{user}/bin:{os.environ['PATH']}")


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip(f"no corpus at {CORPUS}; set CORPUS_DIR")
    return CORPUS


@pytest.fixture
def client():
    """The real Claude Code, as `make test-all` installs it. One on PATH would be the user's own."""
    program = ROOT / ".client/node_modules/.bin/claude"
    if not program.exists():
        pytest.skip(f"no Claude Code at {program}; `make test-all` installs it")
    return program


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the product asked to wait, in this process. It does not wait them."""
    asked = []
    for module in ("analysts.claude.caller", "services.batches"):
        monkeypatch.setattr(f"learnings_assets.{module}.time", SimpleNamespace(sleep=asked.append))
    return asked


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.setenv("LEARNINGS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    return World(tmp_path)


@pytest.fixture
def real_clock(world, monkeypatch):
    """For tests with programs whose clock cannot be set: Claude Code, and Dagster's servers."""
    world.now, world.has_real_clock = datetime.now(UTC), True
    monkeypatch.setenv("TEST_NOW", "")


@pytest.fixture
def model(monkeypatch):
    """Chooses the claude-api analyst, with a scripted server as its API."""
    server = Model()
    monkeypatch.setenv("LEARNINGS_ANALYST", "claude-api")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    yield server
    server.close()
    assert not server.errors


@pytest.fixture
def checkout(world):
    """The project `app`, as a repository that keeps its tickets for tk."""
    return Checkout(world.folder / "code" / "app")


@pytest.fixture
def hub(monkeypatch):
    """Chooses GitHub as the tracker of `app`, with a loopback server as GitHub."""
    if not shutil.which("gh"):
        pytest.skip("gh is not on PATH")
    server = GitHub()
    for name, value in (server.environment | {"LEARNINGS_TRACKERS": '{app = "github:me/app"}'}).items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "--initial-branch=main", "remote.git")
    return tmp_path / "remote.git"
