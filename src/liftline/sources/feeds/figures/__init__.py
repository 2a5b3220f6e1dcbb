"""SQL that gives one row a day, with columns named as the fields of `DayFigures`."""
