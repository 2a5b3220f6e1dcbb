"""Static HTML reports and spreadsheet exports, made from the published tables alone."""
