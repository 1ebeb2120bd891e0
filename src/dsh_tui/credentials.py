"""Masking credentials in text that is made to leave the machine: reports, notifications and what `watch` passes on.

It goes by shape and by context, so a password that stands alone in a sentence cannot be found.
"""

import re

MASK = "[masked]"

_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|pwd|credentials?|(?:api|access|private|secret|account|_)[_ -]?key)"
)
# A quoted value may have lost its closing quote where the text was cut.
_VALUE = r"""(?:"[^"\n]+"?|'[^'\n]+'?|[^\s"'&;,`]+)"""

# In each pattern, the group `lead` stays and the rest of the match is masked. Every repeat that can fail is bounded,
# so that the time taken is in proportion to the text.
_PATTERNS = (
    r"(?P<lead>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    # The password in a URL.
    r"(?P<lead>://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)",
    r"(?i)(?P<lead>\bauthorization[\"']?: ?[\"']?(?:(?:bearer|basic|token) )?)[^\s\"']+",
    r"(?i)(?P<lead>\b(?:set-)?cookie: ?)[^\n\"']+",
    r"(?i)(?P<lead>\bbearer )[\w.~+/=-]{16,}",
    # NAME=value, "name": "value" and --name value.
    rf"(?i)(?P<lead>{_SECRET_NAME}[\"']?(?:=| = ))(?!=){_VALUE}",
    rf"(?i)(?P<lead>{_SECRET_NAME}[\"']: ?){_VALUE}",
    rf"(?i)(?P<lead>--[a-z-]{{0,30}}{_SECRET_NAME} )(?!-){_VALUE}",
    # After a bare colon comes prose as often as a value ("invalid token: expected a name"), so it must not be a word.
    rf"(?i)(?P<lead>{_SECRET_NAME}(?:: ?| is ))(?![a-z]{{1,15}}\b[.:]?(?:[\s,;]|\Z)){_VALUE}",
    r"(?P<lead>\bcurl\b[^\n]{0,300}? (?:-u|--user) ?[\"']?[^\s:]{1,100}:)[^\s\"']+",
    rf"(?P<lead>\b(?:mysql\w{{0,10}}|mariadb)\b[^\n]{{0,300}}? -p|\bsshpass -p ?){_VALUE}",
    # Keys that their issuers mark with a prefix, and JSON web tokens.
    r"(?P<lead>)(?<![A-Za-z0-9])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|pypi-|AIza)[\w-]{16,}",
    r"(?P<lead>)(?<![A-Za-z0-9])(?:(?:hf|npm)_[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{10,}(?:\.[\w-]+)*)",
)


def mask_credentials(text: str) -> str:
    """The text, with keys, tokens and passwords replaced by `MASK`. Mask first and cut afterwards, where you can."""
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\g<lead>{MASK}", text)
    return text
