-- A checksum of the row `r`, by which an audit finds a damaged entry without asking the query.
-- Needs in scope: results
-- Needs in SQL: r, with the columns of an entry
hashtextextended(ROW({{#results , }}r.{{column}}::{{base_type}}{{/results}})::text COLLATE "C", 0)
