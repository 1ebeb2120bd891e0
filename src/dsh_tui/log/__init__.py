"""Files to events: finding sessions, frames, every log format as one model, tailing, liveness."""
