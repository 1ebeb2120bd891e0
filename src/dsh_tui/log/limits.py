"""What a log may ask of us. Each limit is far above real use; docs/reliability.md lists them."""

MIB = 1 << 20

# One event, decompressed.
EVENT_BYTES = 64 * MIB
# A frame may hold one event of any allowed size; beyond that it must not expand more than this.
EXPANSION = 1000
# Arrays and objects inside one another. The parsers' own limit is Python's recursion limit, which is at least this.
NESTING = 500
# The logs in an export's zip, unpacked.
EXPORT_BYTES = 2048 * MIB
EXPORT_LOGS = 10_000
