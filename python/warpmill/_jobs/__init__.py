"""Running a job in Python: the processes that the engine starts, and what the job can call."""
