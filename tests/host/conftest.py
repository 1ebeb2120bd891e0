import pytest

from dsh_tui.host.client import HostClient
from dsh_tui.host.login import login


@pytest.fixture
async def client(either_host):
    async with HostClient(await login(either_host.url)) as client:
        yield client
