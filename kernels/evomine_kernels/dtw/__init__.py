"""Dynamic time warping: one recurrence, swept in the layout that suits the device."""
