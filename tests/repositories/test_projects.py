"""Which project a session belongs to."""

import shutil
import unicodedata

import pytest

from learnings_assets.demo.script import CodexScript
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import is_same_remote, normal_remote
from learnings_assets.services import curate
from tests.pipeline.test_memory import PROXY, told
from tests.world import at, git


def repository(path, remote=None):
    path.mkdir(parents=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def projects(world):
    world.night()
    return dict(world.rows("select session_id, project from sessions"))


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:acme/app.git",
        "https://me:pw@example.com/acme/app/",
        "ssh://git@example.com:22/acme/app.git",
    ],
)
def test_spellings_of_one_remote(url):
    assert normal_remote(url) == "example.com/acme/app"


@pytest.mark.parametrize("remote", ["git@example.com:{}/app.git", ""])
def test_two_repositories_with_one_name_stay_apart(world, remote):
    world.chat("s1", "03-08", repository(world.folder / "alpha/app", remote.format("alpha")))
    world.chat("s2", "03-09", repository(world.folder / "beta/app", remote.format("beta")))
    assert projects(world) == {"s1": "app", "s2": "beta-app"}


def test_clones_subfolders_and_worktrees_are_one_project(world):
    main = repository(world.folder / "code/app", "git@example.com:acme/app.git")
    (main / "src").mkdir()
    for name in ("live", "deleted", "removed"):
        git(main, "worktree", "add", "-q", "-b", name, f"../app-{name}")
        world.chat(name, "03-01", world.folder / f"code/app-{name}", branch=name)
    shutil.rmtree(world.folder / "code/app-deleted")
    git(main, "worktree", "remove", "../app-removed")
    world.chat("sub", "03-02", main / "src")
    world.chat("gone sub", "03-02", main / "old/tools")
    world.chat("agent's", "03-02", main / ".claude/worktrees/fix")
    world.chat("https", "03-03", repository(world.folder / "work/copy", "https://example.com/acme/app"))
    world.chat("ssh", "03-03", repository(world.folder / "tmp/app2", "ssh://git@example.com/acme/app.git"))
    codex = CodexScript(
        world.folder / "codex", "codex", "/gone/x", at("03-03"), "https://example.com/acme/app.git"
    )
    codex.prompt("Hi").reply("Hello.").save()
    world.chat("neighbour", "03-04", world.folder / "code/app-docs")

    found = projects(world)
    assert found.pop("neighbour") == "app-docs"
    assert (len(found), set(found.values())) == (9, {"app"})


def test_a_deleted_worktree_is_recognised_before_any_session_in_its_checkout(world):
    main = repository(world.folder / "code/app", "git@example.com:acme/app.git")
    git(main, "worktree", "add", "-q", "-b", "fix", "../hotfix")
    shutil.rmtree(world.folder / "code/hotfix")
    world.chat("s1", "03-01", world.folder / "code/hotfix", branch="fix")
    assert projects(world) == {"s1": "app"}


def test_a_project_keeps_its_name_when_it_gains_a_remote_or_its_folder_goes(world):
    folder = repository(world.folder / "code/app")
    world.chat("s1", "03-01", folder)
    world.night()
    git(folder, "remote", "add", "origin", "git@example.com:acme/product.git")
    world.chat("s2", "03-02", folder)
    world.night()
    shutil.rmtree(folder)
    world.chat("s3", "03-03", folder)
    world.chat("s4", "03-04", repository(world.folder / "other", "https://example.com/acme/product"))
    assert set(projects(world).values()) == {"app"}


def test_another_repository_at_the_same_path_is_another_project(world):
    folder = world.folder / "scratch"
    for number, name in enumerate(("one", "two"), 1):
        shutil.rmtree(folder, ignore_errors=True)
        world.chat(f"s{number}", f"03-0{number}", repository(folder, f"git@example.com:acme/{name}.git"))
        found = projects(world)
    assert found == {"s1": "one", "s2": "two"}


def test_dotfiles_in_the_home_folder_claim_no_loose_folder(world, user):
    git(user, "init", "-q")
    (user / "notes").mkdir()
    world.chat("s1", "03-01", user / "notes")
    assert projects(world) == {"s1": "notes"}


def test_names_outside_ascii(world):
    folders = ["/code/项目", "/code/文档", "/code/café", unicodedata.normalize("NFD", "/code/café")]
    for number, folder in enumerate(folders):
        world.chat(f"s{number}", "03-01", folder)
    assert projects(world) == {"s0": "项目", "s1": "文档", "s2": "café", "s3": "café"}


def test_odd_folders_and_ids_give_legal_names_inside_the_archive(world):
    folders = {
        "C:\\Users\\Имя\\мой проект": "мой проект",
        "/a/..": "..",
        "/a/con": "con",
        "/a/no": "no",
        "/a/x'; --<b>": "x'; --<b>",
    }
    for number, folder in enumerate(folders):
        script = world.script(f"s{number}", "03-01", folder)
        script.session_id = f"../../{number}:*"
        script.prompt("Hi").reply("Hello.").save()
    assert projects(world) == {f"../../{number}:*": name for number, name in enumerate(folders.values())}
    files = world.files("sessions/*/*.md")
    assert len(files) == len(folders)
    for part in (part for path in files for part in path.split("/")):
        assert not set(part) & set('<>:"\\|?* ')
        assert part not in ("con", "..")


def test_an_alias_merges_history_that_is_already_written(world):
    world.chat("s1", "03-01", "/laptop/app")
    world.chat("s2", "03-02", "/desktop/app")
    assert projects(world) == {"s1": "app", "s2": "desktop-app"}
    with (world.archive / "learnings.toml").open("a") as file:
        file.write('[aliases]\ndesktop-app = "app"\n')
    assert projects(world) == {"s1": "app", "s2": "app"}


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("git@github.com-work:Acme/App.git", "https://www.github.com/acme/app", True),
        ("work:acme/app", "ssh://git@ssh.github.com:443/acme/app.git", True),
        ("git@ssh.dev.azure.com:v3/acme/web/app", "https://me@dev.azure.com/acme/web/_git/app", True),
        ("git@github.com:acme/app", "git@gitlab.com:acme/app", False),
        ("/srv/git/app", "/srv/git/app.git", True),
    ],
)
def test_other_spellings_of_one_remote(one, other, is_same):
    assert is_same_remote(normal_remote(one), normal_remote(other)) == is_same


def test_a_project_survives_the_move_of_its_remote_and_of_its_folder(world):
    folder = repository(world.folder / "code/app", "git@example.com:old/app.git")
    (folder / "README").write_text("app")
    git(folder, "add", "README")
    git(folder, "commit", "-qm", "Say what it is")
    world.stated("s1", "03-08", folder, discoveries=[PROXY])
    world.night()
    git(world.folder, "clone", "-q", folder, "second")
    git(world.folder / "second", "remote", "set-url", "origin", "git@example.com:third/app.git")
    git(folder, "remote", "set-url", "origin", "git@example.com:new/product.git")
    folder = folder.rename(world.folder / "code/product")
    assert PROXY in told(world, cwd=folder)
    world.chat("s2", "03-09", folder)
    world.chat("s3", "03-09", world.folder / "second")
    assert set(projects(world).values()) == {"app"}


def test_a_folder_that_held_two_repositories_before_the_first_run_gives_two_projects(world):
    folder = repository(world.folder / "scratch", "git@example.com:acme/two.git")
    for name in ("one", "two"):
        script = CodexScript(
            world.folder / "codex", name, str(folder), at("03-03"), f"git@example.com:acme/{name}"
        )
        script.prompt("Look").reply("Seen.").save()
    world.chat("claude", "03-04", folder)
    assert projects(world) == {"one": "one", "two": "two", "claude": "two"}


def test_doctor_gives_the_command_that_mends_a_split_project(world):
    home = world.home()
    with home.writing():
        home.ledger.record(
            Naming(name, "old", f"/{name}", f"/{name}", remote, True)
            for name, remote in (("app", "github.com/acme/app"), ("acme-app", "github.com-work/acme/app"))
        )
    assert "`learnings init --alias acme-app=app`" in world.cli("doctor").stdout
    world.cli("init", "--alias", "acme-app=app")
    assert "one repository" not in world.cli("doctor").stdout


def test_exclude_holds_where_git_refuses_a_folder_and_that_is_said(world, monkeypatch):
    folder = repository(world.folder / "work", "git@example.com:acme/client.git")
    (folder / "src").mkdir()
    world.night()
    curate.add_note(world.home(), "Be brief", "", "", "user", is_shared=True)
    monkeypatch.setenv("LEARNINGS_EXCLUDE", "client")
    (folder / ".git/config").write_text(
        (folder / ".git/config").read_text().replace("version = 0", "version = 9")
    )
    world.chat("s1", "03-09", folder / "src")
    assert f"git will not read {folder}" in str(world.night().warnings) and world.rows("from sessions") == []
    assert told(world, cwd=folder / "src") == "" and "Be brief" in told(world)
