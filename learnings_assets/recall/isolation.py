"""Keeps a project's PYTHONPATH from hiding the modules that we need. Entry points import this first."""

import os
import sys


def _names_in(folder: str) -> set[str]:
    try:
        listed = os.listdir(folder or ".")
    except OSError:
        return set()
    return {
        n.removesuffix(".py")
        for n in listed
        if n.endswith(".py") or os.path.exists(f"{folder or '.'}/{n}/__init__.py")
    }


def isolate() -> None:
    """Drop each entry of PYTHONPATH that hides a module, for this process and those that it starts."""
    if not (given := os.environ.get("PYTHONPATH")):
        return
    entries = {os.path.abspath(entry) for entry in given.split(os.pathsep)}
    others = [folder for folder in sys.path if folder.endswith("-packages") and folder not in entries]
    needed = sys.stdlib_module_names.union(*map(_names_in, others)) - {"test", "tests", "sitecustomize"}
    ours = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    dropped = {entry for entry in entries - {ours} if not needed.isdisjoint(_names_in(entry))}
    sys.path[:] = [folder for folder in sys.path if folder not in dropped]
    os.environ["PYTHONPATH"] = os.pathsep.join(
        e for e in given.split(os.pathsep) if os.path.abspath(e) not in dropped
    )
    if not os.environ["PYTHONPATH"]:
        del os.environ["PYTHONPATH"]


isolate()
