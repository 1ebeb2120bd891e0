import io

import pytest

from dsh_tui.store.logins import load_logins, store_path
from tests.support.controlling import started_session


@pytest.mark.parametrize("piped", [False, True])
def test_login_keeps_no_token_and_logout_forgets(cli, stock_host, monkeypatch, piped):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"a warning\ndsh web: {stock_host.url}\n"))
    assert cli("login", "-" if piped else stock_host.url) == (0, f"Logged in to {stock_host.address}.\n", "")
    assert stock_host.url.rpartition("=")[2] not in store_path().read_text()
    assert cli("logout").out == f"Logged out of {stock_host.address}.\n"
    assert load_logins() == []


def test_a_wrong_token_is_refused_and_not_repeated(cli, stock_host):
    ran = cli("login", f"{stock_host.address}/?token=mistaken")
    assert (ran.code, "does not accept" in ran.err, "mistaken" in ran.err) == (1, True, False)


def test_acting_with_no_login_says_how_to_connect(cli, stock_host):
    session = started_session(stock_host, event="turn/end")
    ran = cli("say", session, "Hi", "--home", stock_host.home)
    assert (ran.code, "dsh-tui login" in ran.err) == (1, True)
