"""Opens each file format, and each other library's table, as a `Table`.

`files.contents` is the way in. It unpacks a file, tells its format, and calls one of these readers:

- `text` reads CSV and column text. `charsets` finds its encoding, `dialects` its separator, and
  `layout` its header and footer. `text_tables` then reads its rows.
- `series_rows` reads the text formats that hold many samples on a line.
- `influx` stacks the blocks of InfluxDB's CSV.
- `json_tables` reads JSON, and `prometheus` the JSON of that program.
- `xml_tables` reads XML. `xml_elements` parses it, `xml_records` finds its lists, and
  `apple_health` knows the records of that export.
- `workbooks` reads spreadsheets, whose headers and footers `layout` finds too.
- `frames` takes the tables of pandas, Polars and Arrow, also from Parquet and Arrow files.

`foreign` names some formats that none of them reads.
"""
