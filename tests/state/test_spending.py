"""What a session spent, and what that cost."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.log.shapes import Usage
from dsh_tui.state.spending import PROMPT_SIZES, Ledger
from dsh_tui.state.usage import hourly_rate, node_spend
from dsh_tui.store.prices import PriceList
from dsh_tui.store.settings import settings_path
from dsh_tui.text import plain
from dsh_tui.views.document import ViewContext, lines_of
from dsh_tui.views.inspector import inspect
from dsh_tui.views.plan import plan_graphs
from tests.support.logs import DIAMOND, Log

MILLION = 1_000_000
HOUR = 3_600_000


def at(moment):
    return int(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() * 1000)


# A Monday, outside DeepSeek's peak hours. A million tokens in cost $0.15 then.
NOON = at("2026-09-21 12:00")


def usage(tokens, output=0, **more):
    return {"inputTokens": tokens, "outputTokens": output} | more


def session(model="deepseek-flash", start=NOON, parent=None, **header):
    log = parent.child(**header) if parent else Log(start=start, **header)
    return log.add("request/context", provider="deepseek-official", model=model, contextWindow=MILLION).prompt()


def spend(log, tokens=MILLION, **more):
    return log.add("assistant/message", message={"content": []}, usage=usage(tokens, **more)).flush()


def stream(tokens):
    return [{"type": "text-chunks"}, {"type": "chunk", "chunk": {"type": "usage", "usage": usage(tokens)}}]


def counts(log):
    """The host's count of input tokens, and what was paid for."""
    report = log.report()
    return report.state.tokens.input, report.spent.own.input


def configure(text):
    settings_path().parent.mkdir(exist_ok=True)
    settings_path().write_text(text)


def test_cache_writes_are_counted_and_fill_the_context(cli):
    log = spend(session(), 4, cacheWriteTokens=170_000, cacheReadTokens=30)
    status = cli("status", log.id, "--json").json
    assert status["tokens"] == {"input": 4, "output": 0, "cache_read": 30, "cache_write": 170_000}
    assert (status["context"]["used"], status["spent"]["own"]["cache_write"]) == (170_034, 170_000)


def test_a_compaction_is_paid_for_and_shrinks_the_context():
    log = spend(session(), 10_000)
    summary = [{"type": "text", "text": "x" * 400}]
    log.add("compaction/summary", summary=summary, shadowedTokenCount=9000, usage=usage(50_000))
    assert counts(log) == (10_000, 60_000)
    assert log.report().state.context_used == 1100


def test_failed_and_interrupted_requests_are_paid_for():
    retried = session().add("assistant/attempt", stream=stream(40)).add("llm/retry")
    assert counts(spend(retried, 2)) == (42, 42)
    # After an overflow the host asks again with no retry, and counts only the second request.
    assert counts(spend(session().add("assistant/attempt", stream=stream(40)), 2)) == (2, 42)
    assert counts(session().add("assistant/message", message={"content": []}, stream=stream(7))) == (7, 7)


def test_format_0_reports_usage_twice_and_it_counts_once():
    def chunk(log, tokens):
        return log.add("assistant/chunk", chunk={"type": "usage", "usage": usage(tokens)})

    log = chunk(session(version=0), 40).add("llm/retry")
    assert counts(spend(chunk(chunk(log, 1), 2), 2)) == (42, 42)
    assert counts(chunk(log, 100).end("error")) == (142, 142)


def test_a_fork_is_not_charged_its_parents_history():
    fork = spend(session(isSeeded=True), 1000).end().reload(inherited=True).prompt()
    assert counts(spend(fork, 5)) == (1005, 5)
    old_fork = spend(session(version=0, seedLength=7), 1000).end().prompt()
    assert counts(spend(old_fork, 5)) == (1005, 5)


def test_the_headline_has_every_descendant_in_it(cli):
    parent = spend(session()).end()
    child = spend(session(parent=parent)).end().flush()
    spend(session(parent=child)).end().flush()
    spent = cli("status", parent.flush().id, "--json").json["spent"]
    assert (spent["own"]["cost"], spent["total"]["cost"], spent["total"]["input"]) == (0.15, 0.45, 3 * MILLION)
    assert "3.0M tokens · ~$0.45" in cli("status", parent.id).out


@pytest.mark.parametrize(
    ("model", "moment", "cost"),
    [
        ("deepseek-flash", "2026-09-21 00:59", 0.15),
        ("deepseek-flash", "2026-09-21 01:00", 0.30),
        ("deepseek-flash", "2026-09-21 04:00", 0.15),
        ("deepseek-flash", "2026-09-21 09:59", 0.30),
        pytest.param("deepseek-flash", "2026-09-19 02:00", 0.15, id="Saturday"),
        pytest.param("deepseek-flash", "2026-10-01 02:00", 0.15, id="National Day"),
        pytest.param("deepseek-v4-pro", "2026-06-01 02:00", 0.435, id="before there was a peak"),
        ("deepseek-v4-pro", "2026-09-21 02:00", 1.32),
    ],
)
def test_each_request_is_priced_by_its_time(model, moment, cost):
    assert spend(session(model, at(moment))).report().spent.own.cost == pytest.approx(cost)


PRICED = [
    ("deepseek", "deepseek-flash"),
    ("deepseek", "deepseek-r1"),
    ("anthropic", "claude-sonnet-4-5"),
    ("google", "gemini-2.5-pro"),
    ("openai", "gpt-5"),
]


@given(
    st.sampled_from(PRICED), st.integers(0, 24 * HOUR - 1), st.lists(st.integers(0, 150_000), min_size=4, max_size=4)
)
def test_on_a_working_day_our_price_is_the_librarys(priced, time_of_day, tokens):
    provider, model = priced
    time = at("2026-09-22") + time_of_day
    ledger = Ledger()
    ledger.charge(ours := Usage(*tokens), time, provider, model)
    theirs = genai_prices.Usage(
        input_tokens=ours.prompt_size,
        output_tokens=tokens[1],
        cache_read_tokens=tokens[2],
        cache_write_tokens=tokens[3],
    )
    moment = datetime.fromtimestamp(time / 1000, UTC)
    price = genai_prices.calc_price(theirs, model, provider_id=provider, genai_request_timestamp=moment)
    assert PriceList({})(ledger.buckets[0]) == pytest.approx(float(price.total_price))


def test_the_ledger_tells_apart_every_size_of_prompt_that_has_a_price_of_its_own():
    sizes = set()
    for model in (model for provider in get_snapshot().providers for model in provider.models):
        prices = [entry.prices for entry in model.prices] if isinstance(model.prices, list) else [model.prices]
        sizes |= {tier.start for price in prices for tier in getattr(price.input_mtok, "tiers", [])}
    assert sizes
    assert sizes <= set(PROMPT_SIZES)


def test_an_unknown_model_has_no_price_until_the_config_gives_one(cli):
    log = spend(session()).add("request/context", provider="lab", model="Home-Made")
    spend(log, cacheReadTokens=MILLION)
    own = cli("status", log.id, "--json").json["spent"]["own"]
    assert (own["cost"], own["known_cost"]) == (None, 0.15)
    assert "No price for Home-Made" in cli("usage").out
    assert "~$0.15+" in cli("usage").out

    configure(
        "[prices.home-made]\ninput = 2\noutput = 3\n[prices.'deepseek-official/deepseek-flash']\ninput=0\noutput=0"
    )
    assert cli("status", log.id, "--json").json["spent"]["own"]["cost"] == 4


@pytest.mark.parametrize("price", ["input = -1\noutput = 1", "input = nan\noutput = 1", "input = 1"])
def test_a_faulty_price_is_refused_by_name(cli, price):
    configure(f"[prices.mine]\n{price}")
    ran = cli("usage")
    assert ran.code == 2
    assert "prices.mine" in ran.err


def test_a_warm_start_imports_no_price_library():
    spend(session(start=at("2026-09-21 02:00")))
    command = [sys.executable, "-X", "importtime", "-m", "dsh_tui", "usage", "--json"]
    cold, warm = (subprocess.run(command, capture_output=True, text=True, check=True) for _run in range(2))
    assert json.loads(cold.stdout)["cost"] == json.loads(warm.stdout)["cost"] == 0.3
    for library in ("genai_prices", "holidays"):
        assert library in cold.stderr
        assert library not in warm.stderr


def test_a_screen_gets_prices_without_importing_their_libraries():
    spend(session(start=at("2026-09-21 02:00")))
    program = "from dsh_tui.cli.main import main; from dsh_tui.store import heavy; heavy.keep_libraries_out(); main()"
    command = [sys.executable, "-X", "importtime", "-c", program, "usage", "--json"]
    cold = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(cold.stdout)["cost"] == 0.3
    assert "genai_prices" not in cold.stderr
    assert "holidays" not in cold.stderr


def test_usage_by_each_grouping(cli):
    shop = spend(session(), cacheReadTokens=3 * MILLION).end().flush()
    spend(session("deepseek-v4-pro", parent=shop))
    blog = spend(session(start=NOON + 24 * HOUR, cwd="/home/dev/blog"))

    def costs(*options):
        return [(line["key"], line["cost"]) for line in cli("usage", "--json", *options).json_lines]

    assert costs() == [("2026-09-21", 0.819), ("2026-09-22", 0.15)]
    assert costs("--by", "hour")[1] == ("2026-09-22 12:00", 0.15)
    assert costs("--by", "project") == [("/home/dev/shop", 0.819), ("/home/dev/blog", 0.15)]
    assert costs("--by", "model") == [("deepseek-v4-pro", 0.66), ("deepseek-flash", 0.309)]
    assert costs("--by", "session") == [(shop.id, 0.819), (blog.id, 0.15)]
    assert costs("--by", "session", "--since", "2026-09-22") == [(blog.id, 0.15)]
    _headings, first, second, total, *notes = cli("usage").out.splitlines()
    assert first.split()[-3:] == ["60%", "~$0.82", "█" * 20]
    assert second.endswith("~$0.15  ███▋")
    assert total.endswith("~$0.97")
    assert "estimates" in notes[-1]


@pytest.mark.parametrize(
    ("minute", "tokens"), [(0, 11111), (2, 11110), (7, 11100), (14, 11000), (15, 11000), (17, 10000)]
)
def test_usage_counts_from_the_very_minute(cli, minute, tokens):
    log = session()
    child = session(parent=log)
    for spender, spent_at, count in [(log, 1, 1), (child, 6, 10), (log, 8, 100), (log, 16, 1000), (child, 40, 10000)]:
        spender.time = NOON + spent_at * 60_000
        spend(spender, count)
    since = f"2026-09-21 12:{minute:02}"
    counted = cli("usage", "--since", since, "--json").json
    assert (counted["input"], counted["since"]) == (tokens, at(since))
    assert f"Counted from {since}." in cli("usage", "--since", since).out


def test_the_usage_pane_has_a_chart_and_the_share_of_cache_hits(cli):
    log = spend(session(), cacheReadTokens=MILLION)
    log.time += HOUR
    printed = cli("status", spend(log).id).out
    assert "33% cache hits" in printed
    assert "09-21 13:00 ███" in printed


def test_the_rate_goes_by_the_last_half_hour_at_most():
    report = spend(session()).report()
    assert hourly_rate([report], NOON + HOUR // 6) == pytest.approx(0.9)
    assert hourly_rate([report], NOON + HOUR // 3) == pytest.approx(0.45)
    assert hourly_rate([report], NOON + HOUR) == 0


def test_a_node_costs_what_its_workers_its_reviewers_and_the_main_agent_spent_on_it():
    log = spend(session(), 1).task("planning").task("awaiting-approval", DIAMOND).task("active")
    spend(log.task(runs={"schema": "running"}), 20)
    log.job("j", "applied", stage="schema", reviewerSessionId="task-review-1")
    spend(session(parent=log, session_id="task-review-1"), 300)
    log.task(runs={"schema": "passed", "reader": {"status": "running", "sessionId": "task-node-1"}})
    spend(session(parent=log, session_id="task-node-1"), 4000)
    report = spend(log, 50_000).report()
    assert [node_spend(report, report.task, node).input for node in DIAMOND] == [320, 4000, 0, 0]
    window = inspect(ViewContext(report, log.time), plan_graphs(report)[0], "reader", None)
    assert "  ~$0.0006 · 4.0k in · 0 out" in map(plain, lines_of(window))
