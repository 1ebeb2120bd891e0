"""Every test gets folders of its own, English, and a seeded Hypothesis."""

import os
import time

import pytest
from hypothesis import HealthCheck, settings

from dsh_tui.i18n import use_language

pytest_plugins = ["tests.support.hosts"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ["TZ"] = "UTC"
time.tzset()


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    root = tmp_path_factory.mktemp("own")
    for name in ("CONFIG", "STATE", "CACHE"):
        monkeypatch.setenv(f"DSHMON_{name}_DIR", str(root / name.lower()))
    monkeypatch.setenv("DSH_HOME", str(root / "dsh"))
    monkeypatch.setenv("DSH_TASK_CONTROL_STATE_DIR", str(root / "task-control"))
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.delenv("NO_COLOR", raising=False)
    use_language("en")
    return root
