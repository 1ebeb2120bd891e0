"""The gate's and the watchdog's job, done from outside a host that lacks them."""
