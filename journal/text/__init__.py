"""Pure text logic: words, stems and passages."""
