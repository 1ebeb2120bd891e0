"""The channel to a running `dsh web`: logins, one client for both wires, and the live link to a session."""
