"""Bedrock and Vertex, through the SDK's own clients."""

import pytest

VARIABLES = {
    "bedrock": {"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "made", "AWS_SECRET_ACCESS_KEY": "up"},
    "vertex": {
        "CLOUD_ML_REGION": "eu",
        "ANTHROPIC_VERTEX_PROJECT_ID": "p",
        "LEARNINGS_API_KEY_COMMAND": "echo made-up",
    },
}


@pytest.mark.parametrize(
    ("provider", "signed"), [("bedrock", "AWS4-HMAC-SHA256"), ("vertex", "Bearer made-up")]
)
def test_a_cloud_that_is_not_set_up_stops_the_run_and_then_serves_a_whole_night(
    world, model, monkeypatch, provider, signed
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("LEARNINGS_API_PROVIDER", provider)
    monkeypatch.setenv(f"ANTHROPIC_{provider.upper()}_BASE_URL", model.url)
    for name, value in VARIABLES[provider].items():
        monkeypatch.setenv(name, value)
    world.chat("s1", "03-09")
    with monkeypatch.context() as without:
        without.delenv("AWS_ACCESS_KEY_ID" if provider == "bedrock" else "ANTHROPIC_VERTEX_PROJECT_ID")
        assert f"api_provider {provider} is not set up" in repr(world.night(may_fail=True))
    assert not model.asked

    world.night()
    assert model.sessions() == ["s1"] and model.of("narrate")
    assert all(asked.headers["authorization"].startswith(signed) for asked in model.asked)
    assert world.column("select session_id from sessions") == ["s1"]
