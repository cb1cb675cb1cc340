"""Case-based reasoning: retrieve past episodes like the present, reuse what followed, revise and retain."""
