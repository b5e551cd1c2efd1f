// Package codec packs one row of a table into a few bytes, which are unpacked alone and give back
// exactly the text that went in. It does no I/O.
//
// A [Pattern] holds what rows have in common: the columns' names and types, and how often each way
// of writing a column was useful in a sample. The sample affects only size. Any text fits any column.
//
// The writer runs [DescribeSQL], passes the result to [Parse], calls [Pattern.Train], stores the
// pattern's JSON, and packs rows with [Pattern.Append]. A reader asks a value for its [Version],
// parses that pattern, and calls [Pattern.Scan], [Pattern.AppendJSON] or [Pattern.Decode].
//
// JSON and structs are derived from PostgreSQL's text, which must have been printed with
// client_encoding UTF8, DateStyle ISO, TimeZone UTC and bytea_output hex.
//
// As in to_jsonb, a built-in scalar becomes this JSON:
//
//   - A boolean is true for t, and false for f.
//   - A smallint, integer, bigint, real, double precision or numeric is its text, but NaN and the infinities
//     are strings.
//   - A timestamp of either kind is a string, with T for the first space and +00:00 for +00. A " BC" stays last.
//   - A json or jsonb is its text.
//   - Any other is a string.
//
// Damaged bytes never cause a panic, but a value has no checksum, so they may read as another row.
// The format is in docs/packed-rows.md.
package codec
