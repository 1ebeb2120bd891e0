"""The commands. Each module imports only what its command needs."""
