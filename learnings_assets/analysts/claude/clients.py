"""Makes the SDK's client for Anthropic's API, Bedrock or Vertex."""

import os
from importlib import import_module
from typing import Any

import anthropic
import httpx2

from learnings_assets.analysts.claude.keys import api_key
from learnings_assets.domain.errors import HaltedError
from learnings_assets.settings import Settings


def client_for(settings: Settings) -> Any:
    """Return a client that never retries. Credentials are found first, so that their lack parks nothing."""
    provider, command = settings.api_provider, settings.api_key_command
    options: dict[str, Any] = {"max_retries": 0, "timeout": settings.call_timeout_seconds}
    if provider == "anthropic":
        headers = {"anthropic-workspace-id": settings.api_workspace_id} if settings.api_workspace_id else {}
        try:  # the key is passed, or the SDK would look for other credentials
            return anthropic.Anthropic(api_key=api_key(command), default_headers=headers, **options)
        except httpx2.InvalidURL:
            raise HaltedError("The API's address cannot be read. Correct ANTHROPIC_BASE_URL.") from None
    token = api_key(command) if command else None
    try:
        return (_bedrock if provider == "bedrock" else _vertex)(token, options)
    except ImportError:
        raise HaltedError(f"api_provider {provider} needs the `{provider}` extra. Install that.") from None
    except Exception as error:  # each cloud's library has its own kinds
        raise HaltedError(f"api_provider {provider} is not set up: {error}") from None


def _bedrock(token: str | None, options: dict[str, Any]) -> anthropic.AnthropicBedrock:
    boto3 = import_module("boto3")  # which also decodes a streamed reply
    client = anthropic.AnthropicBedrock(api_key=token, **options)
    if not client.api_key:
        if not (credentials := boto3.Session().get_credentials()):
            raise ValueError("AWS has no credentials here. Log in, or set api_key_command.")
        credentials.get_frozen_credentials()  # raises if a login has run out
    return client


def _vertex(token: str | None, options: dict[str, Any]) -> anthropic.AnthropicVertex:
    project = os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID")
    if not token:
        scopes = ["https://www.googleapis.com/auth/cloud-platform"]
        credentials, usual = import_module("google.auth").default(scopes)
        credentials.refresh(import_module("google.auth.transport.requests").Request())
        options, project = options | {"credentials": credentials}, project or usual
    if not project:
        raise ValueError("it has no project. Set ANTHROPIC_VERTEX_PROJECT_ID.")
    return anthropic.AnthropicVertex(project_id=project, access_token=token, **options)
