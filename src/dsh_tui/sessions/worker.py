"""A process that folds logs for `Pool`: a folder's path in, as a line of JSON; its state out, after its length."""

import json
import sys
from pathlib import Path

from dsh_tui.log.home import Session
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.tuning import tune_for_folding

LENGTH_BYTES = 8


def main() -> None:
    tune_for_folding()
    for line in sys.stdin:
        follower = LogFollower(Session(Path(json.loads(line))))
        follower.catch_up()
        follower.save()
        folded = b"" if follower.trouble else follower.hand_over()
        sys.stdout.buffer.write(len(folded).to_bytes(LENGTH_BYTES) + folded)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
