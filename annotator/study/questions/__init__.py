"""Which questions a study asks next, and the task API's queue of them."""
