from dsh_tui.sessions.follower import LogFollower


def timeline_of(log):
    follower = LogFollower(log.flush().session, with_timeline=True)
    follower.catch_up()
    return follower.timeline
