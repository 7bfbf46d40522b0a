"""Gets the API key from a command or the environment. The key is never stored."""

import os
import subprocess

from learnings_assets.domain.errors import HaltedError

_TIMEOUT_SECONDS = 30


def api_key(command: str) -> str:
    """Return the key that `command` prints or, with no command, ANTHROPIC_API_KEY.

    The command wins because a hook inherits its session's key, which may be somebody else's.
    """
    key = os.environ.get("ANTHROPIC_API_KEY", "")
    if command:
        try:
            done = subprocess.run(
                command,
                shell=True,
                check=True,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                start_new_session=True,  # with no terminal, it cannot ask for a passphrase
            )
        except (OSError, subprocess.SubprocessError):
            raise HaltedError("api_key_command failed. Correct it in config.toml, and run again.") from None
        key = done.stdout.decode(errors="replace").strip().partition("\n")[0]
    if not (key := key.strip()) or not (key.isascii() and key.isprintable()):
        raise HaltedError("The claude-api analyst has no key. Set ANTHROPIC_API_KEY or api_key_command.")
    return key
