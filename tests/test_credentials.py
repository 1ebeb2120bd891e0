import pytest

from dsh_tui.credentials import MASK, mask_credentials

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} for the model", "sk-" + RANDOM),
        ("密钥{}。", "sk-" + RANDOM),
        ("git push with {}", "ghp_" + RANDOM),
        ("aws {} ok", "AKIA" + RANDOM[:16].upper()),
        ("jwt {} ok", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("DEEPSEEK_API_KEY={} dsh web", "hunter"),
        ("export STRIPE_KEY={}; make", "'two words'"),
        ('{{"password": {}, "user": "me"}}', '"two words"'),
        ("password: {}", "hunter2"),
        ("the password is {} for now", "hunter2"),
        ("deploy --access-token {} --now", "hunter"),
        ("curl -H 'Authorization: Bearer {}' example.org", "hunter"),
        ("curl -H 'X-Api-Key: {}' example.org", RANDOM),
        ("curl -s -u me:{} example.org", "hunter"),
        ("mysql -u root -p{} shop", "hunter"),
        ("postgres://me:{}@db/shop", "p@ss"),
        ("http://127.0.0.1:3080/?token={}&x=1", "hunter"),
        ("key {} end", "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_the_credential_goes_and_the_rest_stays(text, secret):
    masked = mask_credentials(text.format(secret))
    assert masked == text.format(MASK)
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Fix the password reset page",
        "invalid token: expected a name",
        "the token is expired.",
        "max_tokens=4096, if token == other",
        "session-3f2a9c1e-0000-4000-8000-000000000000 at 07e34da",
        "task-supervisor-and-its-many-workers",
        "https://example.org:8080/a@b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_credentials(text) == text
