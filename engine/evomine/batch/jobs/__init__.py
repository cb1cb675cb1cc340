"""What runs a task: a method on the block engine, or any other one job at a time."""
