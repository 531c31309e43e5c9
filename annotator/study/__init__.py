"""The use cases. Web, CLI, worker and the simulator all come through here."""
