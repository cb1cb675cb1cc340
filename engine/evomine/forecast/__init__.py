"""Case-based forecasts: retrieve past episodes like the present, reuse what followed, revise and retain."""
