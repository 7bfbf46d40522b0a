import json
import random
import string

import pytest
import redact_secret
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.text.redaction import REDACTED, redact
from learnings_assets.transcripts.condense import ERROR, condense, condense_output
from tests.domain.secret_forms import ORDINARY, made_up
from tests.transcripts.support import Machine


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length - 1)) + "7"


def pem(edge):
    return f"-----{edge} RSA " + "PRIVATE KEY-----"


KEYS = {
    "anthropic": "sk-" + "ant-api03-" + noise(93) + "AA",
    "short anthropic": "sk-" + "ant-" + noise(24),
    "openai": "sk-" + "proj-" + noise(48),
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "github": "gh" + "p_" + noise(36),
    "gitlab": "gl" + "pat-" + noise(20),
    "slack": "xo" + "xb-1234567890-" + noise(25),
    "stripe": "sk" + "_live_" + noise(26),
    "google": "AI" + "za" + noise(35),
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxMjM0NTY3ODkwIn0." + noise(43),
}
PASSWORD = noise(18)
KEY_LINES = [noise(64 + n)[:64] for n in range(4)]
BODY = "\n".join(KEY_LINES)
QUOTINGS = {"plain": str, "JSON": json.dumps, "JSON twice": lambda text: json.dumps(json.dumps(text))}


@pytest.mark.parametrize("quoted", QUOTINGS.values(), ids=QUOTINGS)
@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_a_key_is_removed_and_nothing_else(key, quoted):
    assert redact(quoted(f"é 🙂 see\n{key}\nthen go")) == quoted(f"é 🙂 see\n{REDACTED}\nthen go")


@pytest.mark.parametrize("quoted", QUOTINGS.values(), ids=QUOTINGS)
@pytest.mark.parametrize(
    "context",
    [
        "postgres://app:%s@db.internal/app",
        "https://me:p@%s@example.com/repo.git",
        "redis://:%s@cache",
        "https://example.com/hook?a=1&access_token=%s&b=2",
        "export DB_PASSWORD=%s",
        "aws_secret_access_key = %s",
        '{"password": "%s"}',
        "the password is %s",
        "login --token %s",
        "mysql -u root -p%s app",
        "postgres://me:ab/%s@db/x",
        "postgres://me:%s/ab@db/x",
        "STRIPE_KEY=%s",
        'MAPS_KEY = "%s"',
        "smtp_pass: %s",
        "NAS_PASS=%s",
        "Cookie: theme=dark; id=%s; lang=en",
        "Set-Cookie: id=%s; Path=/",
        "curl -u admin:%s https://example.com",
        'curl -H "Authorization: Bearer %s"',
    ],
)
def test_a_password_is_known_by_its_context(context, quoted):
    assert PASSWORD not in redact(quoted(context % PASSWORD))


@pytest.mark.parametrize("quoted", QUOTINGS.values(), ids=QUOTINGS)
@pytest.mark.parametrize("prefix", ["", "   12→", "    ", "+", "-"])
@pytest.mark.parametrize(
    "block",
    [f"{pem('BEGIN')}\n{BODY}\n{pem('END')}", f"{pem('BEGIN')}\n{BODY}", f"{BODY}\nAb==\n{pem('END')}"],
    ids=["whole", "no end", "no start"],
)
def test_a_private_key_is_removed_even_if_cut(block, prefix, quoted):
    listing = "\n".join(prefix + line for line in block.splitlines())
    redacted = redact(quoted(f"$ cat key\n{listing}\n"))
    assert not any(line in redacted for line in KEY_LINES)
    assert "$ cat key" in redacted


@pytest.mark.parametrize(
    "text",
    [
        f"commit {noise(40, '0123456789abcdef')} fixes a1b2c3d",
        f"image@sha256:{noise(64, '0123456789abcdef')}",
        "session 0f8fad5b-d9cb-469f-a165-70867728950e",
        "password = get_password(user1)",
        "export API_KEY=$API_KEY_2",
        "postgres://app:${PASSWORD}@localhost:5432/app",
        "git@example.com:team/app.git and http://localhost:3000/@vite/client",
        '["http://localhost:3000","me@example.com"]',
        "max_tokens=128000, and the token is expired",
        "the task-ant-colony-optimizer2 uses a bearer token",
        "docker run --name mysql-dev -p3306:3306",
        'mysql -u root -p"$PASSWORD" app',
        "PGPASSWORD=$DB_PASSWORD DB_PASS=your_password SMTP_PASS=<password> MYSQL_PWD=... psql",
        "connect(DB_PASS=settings.db_login, MYSQL_PWD=read(), SMTP_PASS=SMTP_LOGIN)",
        "OLD_PWD=/home/me2/app FIRST_PASS=true RENDER_PASS=shadow TESTS_PASS=123456",
        "SORT_KEY=created_at SSH_KEY=~/.ssh/id_ed25519 TLS_KEY=certs/server2026main.pem FLAG_KEY=new-cart-v2",
        f"CACHE_KEY={noise(40, '0123456789abcdef')}",
        "docker login -u me --password-stdin && docker run -p 8080:80 app",
        'docker login -u me -p "$TOKEN"',
        "sshpass -f file ssh -p 2222 host",
        "redis-cli -p 6379 ping; ls -a build",
        "Cookie: theme=dark; session=${id}",
        "http://localhost:3000/users/me@example.com and file://C:/Users/me@work/a",
        "C:\\new\\tools\\run.exe",
        f"The private key is elsewhere.\n{BODY}\n",
        *ORDINARY,
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("quoted", QUOTINGS.values(), ids=QUOTINGS)
@pytest.mark.parametrize(
    "context",
    [
        "PGPASSWORD=%s psql",
        "MYSQL_PWD='%s' mysql",
        'SMTP_PASS="%s"',
        "ENCRYPTION_KEY=%s",
        "docker login -u me -p %s registry.example.com",
        "sshpass -p '%s' ssh -p 2222 host",
        "redis-cli -h cache -a %s ping",
        "mongosh -u me -p %s",
        "sqlcmd -U sa -P %s",
    ],
)
def test_a_plain_context_needs_no_digit(context, quoted):
    assert redact(quoted(context % "correcthorse")) == quoted(context % REDACTED)


@pytest.mark.parametrize("quoted", QUOTINGS.values(), ids=QUOTINGS)
def test_secrets_are_removed_from_the_usual_places(quoted):
    for text, secret in made_up(seed=1):
        redacted = redact(quoted(text))
        assert not any(secret[at : at + 6] in redacted for at in range(len(secret) - 5)), redacted
        assert redact(redacted) == redacted


def test_colour_codes_do_not_hide_a_key():
    key = KEYS["github"]
    assert redact(f"{key[:9]}\x1b[31m{key[9:]}\x1b[0m\ud800") == REDACTED


PIECES = [
    *KEYS.values(),
    PASSWORD,
    "password=",
    "?key=",
    "DB_PASS=",
    "A_KEY=",
    "<password>",
    "token: ",
    "'",
    "Cookie: sid=",
    "sshpass -p ",
    "://a:",
    "@",
    "\\n",
    '\\"',
    "\n",
    " ",
    REDACTED,
    BODY,
]


@given(st.lists(st.sampled_from([*PIECES, pem("BEGIN"), pem("END")]) | st.text(max_size=3), max_size=8))
def test_redacting_again_changes_nothing(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once


@pytest.mark.parametrize("length", [ERROR * 2, ERROR * 20])
def test_no_part_of_a_key_survives_a_cut(length):
    key = KEYS["anthropic"]
    for inside in (20, 60, len(key) - 20):
        edge = " " + "x" * (ERROR // 2 - inside)
        condensed = condense(f"{edge} {key} {'y ' * length}{key}{edge}", ERROR)
        assert not any(key[at : at + 8] in condensed for at in range(len(key) - 8))


@pytest.mark.parametrize("line_count", [40, 900])
def test_looking_only_near_a_cut_keeps_what_looking_far_keeps(line_count, monkeypatch):
    long_key = "\n".join(noise(64 + n)[:64] for n in range(50))
    keys = (
        f"{pem('BEGIN')}\n{long_key}\n{pem('END')}",
        f"{pem('BEGIN')}\n{long_key}",
        f"{long_key}\n{pem('END')}",
    )
    chance, filler, texts = random.Random(line_count), "all is well with this line\n", []
    for secret in (*(form for form, _ in made_up(1)), *keys * 8, *KEYS.values(), *ORDINARY):
        edge = (filler * 12)[: chance.randrange(max(0, 300 - len(secret)), 301)]
        middle = filler * line_count
        texts += f"{edge}\n{secret}\n{middle}", f"{middle}{secret}\n{edge}"
    for hint, secret in (
        (
            "vault approle",
            f"secret_id: {noise(8, 'abcdef')}-{'-'.join(['12ab'] * 3)}-{noise(12, '0123abcd')}",
        ),
        ("curl https://a.example", f"  -b 'sessionid={noise(20)}'"),
    ):
        texts.append(f"{filler * 30}{hint}\n{filler * 30}{secret}")
        assert REDACTED in condense(texts[-1], 600)
    texts.append("\x1b[32m.\x1b[0m" * 70 * line_count)
    near = [condense(text, 600) for text in texts]
    monkeypatch.setattr("learnings_assets.transcripts.condense._ends_if_clean", lambda *_: "")
    assert near == [condense(text, 600) for text in texts]


def test_a_long_output_in_colour_keeps_its_ends():
    dots = "\x1b[32m.\x1b[0m" * 9000
    short = condense_output(f"collected 9000\n{dots}\n1 failed", is_error=True)
    assert short.startswith("collected 9000\n...") and short.endswith("...\n1 failed")


def test_more_findings_than_the_scanner_allows_by_default():
    assert redact(f"{KEYS['gitlab']}\n" * 51_000) == f"{REDACTED}\n" * 51_000


def test_text_that_cannot_be_scanned_is_not_kept(monkeypatch):
    def fail(*_, **__):
        raise redact_secret.DetectorFailureError

    monkeypatch.setattr(redact_secret, "scan", fail)
    assert redact("Something long enough to be scanned afresh. " * 9) == REDACTED


@pytest.mark.parametrize(
    "unit",
    ["password=", "://a:", "?key", "AAAA\n", "\n", "\\", pem("BEGIN"), "A_KEY=", "Cookie: a=", "redis-cli "],
)
def test_a_key_is_found_after_a_flood_of_near_misses(unit):
    key = KEYS["short anthropic"]
    assert key not in redact(f"private key {unit * (50_000 // len(unit))} {key}")


def test_no_planted_key_reaches_the_digests_or_their_index(tmp_path):
    machine, key = Machine(tmp_path), KEYS["github"]
    claude, codex = machine.claude(), machine.codex(remote=f"https://{key}@example.com/a")
    claude.cwd = claude.branch = key
    for script in (claude, codex):
        script.prompt(key).shell(f"use {key}", key).shell("x", key, 1).edit(key).todos({key: key}).reply(key)
        script.record(key)
    claude.ask(key, [key], key).plan(key).recap(key).title(key).compact(key)
    claude.record("summary", summary=key, leafUuid="unread")
    claude.plan(key).records.pop()
    machine.scan(claude, codex, claude.subagent(key).shell("ls"))
    stored = b"".join(path.read_bytes() for path in machine.digests.iterdir())
    assert REDACTED.encode() in stored
    assert key[4:].encode() not in stored


@pytest.mark.parametrize("name", ["access_key = ", "access-key: ", "accessKey: "])
def test_an_access_key_needs_no_other_hint_beside_it(name):
    assert redact(f"{name}abcd1234efgh") == f"{name}[REDACTED]"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ('source.setPassword("{}");', "RubLxaxtLNck"),
        ("wandb login {}", "c032e0ef677fdc2280268a2de67dd26fee5ab0e5"),
        ("page.getByLabel('Password').fill('{}')", "Tundra2022!"),
        ("Log in with me@shop.test / {} to see it.", "Walnut2024!"),
        ('The passphrase for the backup is "{}".', "cobalt-willow-walnut"),
    ],
)
def test_a_password_that_is_typed_or_told_is_removed(form, secret):
    assert redact(form.format(secret)) == form.format("[REDACTED]")
