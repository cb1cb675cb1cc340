"""From text or a sheet to named columns of untouched cells."""
