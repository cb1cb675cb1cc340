"""Association rules: a short, confirmed list, or the front of REM_MOCGA (Zhang, Mei, Zhou and Jia, 2019)."""
