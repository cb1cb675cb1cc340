"""Many jobs on every core, device and machine, in a folder that a later run resumes."""
