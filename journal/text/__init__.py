"""Pure text logic: words, stems and passages for the index, and making stored text fit to show."""
