"""The bridge to Label Studio: its projects, its queue, and its answers."""
