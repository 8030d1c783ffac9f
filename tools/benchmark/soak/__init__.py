"""The soak of the daemon, which tools/soak runs."""
