"""Model prices, and the cost of a call."""

from collections.abc import Mapping

from learnings_assets.analysts.claude.transport import Usage
from learnings_assets.domain.errors import HaltedError

Prices = Mapping[str, tuple[float, float]]
# Dollars for a million tokens in and out. The short names are the `claude` program's.
LIST_PRICES: Prices = {
    **dict.fromkeys(("claude-haiku-5-5", "haiku"), (0.10, 0.50)),
    **dict.fromkeys(("claude-sonnet-5-6", "sonnet"), (2, 10)),
    **dict.fromkeys(("claude-opus-5-6", "opus"), (4, 20)),
}
CACHE_WRITE, CACHE_READ, BATCHED = 1.25, 0.1, 0.5
_LONG_PROMPT_TOKENS, _HAIKU_SURCHARGE = 100_000, 5


def cost_usd(model: str, usage: Usage, added: Prices) -> float:
    """Return the cost of `usage`, preferring the prices in `added`. An unknown model raises `HaltedError`."""
    if not (price := added.get(model) or LIST_PRICES.get(model)):
        raise HaltedError(
            f"The price of the model {model!r} is unknown, so the budget could not hold. "
            f'Add `prices = {{"{model}" = [IN, OUT]}}` to config.toml, in dollars for a million tokens.'
        )
    sent = usage.input_tokens + CACHE_WRITE * usage.cache_write_tokens + CACHE_READ * usage.cache_read_tokens
    is_long = usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens > _LONG_PROMPT_TOKENS
    factor = _HAIKU_SURCHARGE if is_long and "haiku" in model else 1
    return round(factor * (sent * price[0] + usage.output_tokens * price[1]) / 1e6, 8)
