"""What a session has paid for: token counts by model and time, which are priced only when they are read.

So a change of prices needs no log to be read again.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from msgspec import Struct

from dsh_tui.log.shapes import Usage

# Every change of tariff, and every midnight in every time zone, falls on a quarter of an hour.
SLOT_MS = 15 * 60_000
# The sizes of prompt above which some model costs more.
PROMPT_SIZES = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)


class Tokens(Struct, array_like=True, gc=False):
    """Token counts. `input` leaves out what was read from the cache, and what was written to it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def add(self, usage: Usage) -> None:
        self.input += usage.input_tokens
        self.output += usage.output_tokens
        self.cache_read += usage.cache_read_tokens or 0
        self.cache_write += usage.cache_write_tokens or 0

    def subtract(self, usage: Usage) -> None:
        self.input -= usage.input_tokens
        self.output -= usage.output_tokens
        self.cache_read -= usage.cache_read_tokens or 0
        self.cache_write -= usage.cache_write_tokens or 0


class Bucket(Struct, array_like=True, gc=False):
    """Requests that followed each other in one quarter of an hour, and are priced alike."""

    start: int
    provider: str
    model: str
    # The largest of `PROMPT_SIZES` that their prompts exceeded.
    above: int
    # The task's node that the session itself was working on, as TASK/NODE.
    node: str
    tokens: Tokens


# A bucket's cost in USD, or None if its model has no price.
Pricer = Callable[[Bucket], float | None]


def no_prices(_bucket: Bucket) -> None:
    """The pricer for a report that nobody will ask about money."""


class Ledger(Struct, gc=False):
    """One session's own requests, oldest first."""

    buckets: list[Bucket] = []
    # The node that requests are charged to just now.
    node: str = ""

    def charge(self, usage: Usage, time: int, provider: str, model: str) -> None:
        start = time - time % SLOT_MS
        above = PROMPT_SIZES[bisect_left(PROMPT_SIZES, usage.prompt_size, 1) - 1]
        if self.buckets:
            last = self.buckets[-1]
            is_same_model = last.model == model and last.provider == provider
            if is_same_model and last.start == start and last.above == above and last.node == self.node:
                last.tokens.add(usage)
                return
        self.buckets.append(Bucket(start, provider, model, above, self.node, Tokens()))
        self.buckets[-1].tokens.add(usage)

    def refund(self, usage: Usage) -> None:
        """Undo the latest charge."""
        if self.buckets:
            self.buckets[-1].tokens.subtract(usage)


class Spend(Struct, frozen=True):
    """Tokens, with an estimate of what they cost."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    # In USD, for the models that have a price.
    known_cost: float = 0.0
    # The models that have none.
    unpriced: frozenset[str] = frozenset()

    @property
    def cost(self) -> float | None:
        """The whole cost in USD, or None if part of it is unknown."""
        return None if self.unpriced else self.known_cost

    @property
    def fresh_tokens(self) -> int:
        """The headline count. Cache reads are left out: they are the same text again, and cost next to nothing."""
        return self.input + self.cache_write + self.output

    @property
    def cache_hit_share(self) -> float | None:
        """How much of the prompts came from the cache, from 0 to 1."""
        prompts = self.input + self.cache_read + self.cache_write
        return self.cache_read / prompts if prompts else None

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.known_cost + other.known_cost,
            self.unpriced | other.unpriced if other.unpriced else self.unpriced,  # even an empty set takes 216 bytes
        )


class Spent(Struct, frozen=True):
    """What a session spent itself, and together with all its descendants."""

    own: Spend = Spend()
    total: Spend = Spend()


def price_bucket(bucket: Bucket, price: Pricer) -> Spend:
    tokens = bucket.tokens
    counts = (tokens.input, tokens.output, tokens.cache_read, tokens.cache_write)
    if not any(counts):
        return Spend()
    cost = price(bucket)
    if cost is None:
        return Spend(*counts, unpriced=frozenset([bucket.model]))
    return Spend(*counts, known_cost=cost)


def price_buckets(buckets: Iterable[Bucket], price: Pricer) -> Spend:
    return sum((price_bucket(bucket, price) for bucket in buckets), Spend())
