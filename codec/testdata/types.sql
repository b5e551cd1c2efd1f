-- A table with a column of every sort, and the awkward values of each.
CREATE EXTENSION hstore;
CREATE TYPE mood AS ENUM ('sad', 'so so', 'NULL');
CREATE DOMAIN amount AS numeric;
CREATE DOMAIN price AS amount;
CREATE DOMAIN flags AS boolean[];
CREATE TYPE "Inner Part" AS ("a ""b""" text, at timestamptz, doc json);
CREATE TYPE outer_part AS (gone int, part "Inner Part", parts "Inner Part"[], cost price);
ALTER TYPE outer_part DROP ATTRIBUTE gone;
CREATE TYPE nothing AS ();
CREATE TYPE single AS (x int);

CREATE TABLE awkward (type text, literals text[]);
INSERT INTO awkward VALUES
    ('boolean', '{t,f}'),
    ('smallint', '{0,-32768,32767}'),
    ('bigint', '{-9223372036854775808,9223372036854775807,999999999999999999,-1}'),
    ('oid', '{0,4294967295}'),
    ('real', '{NaN,Infinity,-Infinity,-0,1e-45,3.4e38,0.1}'),
    ('float8', '{NaN,-Infinity,-0,5e-324,1.7976931348623157e308,0.30000000000000004,1e15,0.0001}'),
    ('numeric', '{NaN,Infinity,-Infinity,0.000,-0.50,1e40,1e-31,1e-40,123456789012345678.9}'),
    ('price', '{1.10}'),
    ('money', '{-1234.56}'),
    ('date', '{infinity,-infinity,0044-03-15 BC,0001-01-01,9999-12-31,10000-01-01,5874897-12-31,1969-12-31,2024-02-29}'),
    ('time', '{00:00,24:00,12:34:56.000007}'),
    ('timetz', '{12:00+05:30,01:02:03.4-08}'),
    ('timestamp', '{infinity,-infinity,0044-03-15 12:00:00.5 BC,1969-12-31 23:59:59.999999,294276-12-31 23:59:59.999999}'),
    ('timestamptz', '{infinity,4713-01-01 00:00 BC,0001-01-01 00:00,2024-06-01 12:00:00.120+02,9999-12-31 23:59:59.999999,12000-01-01}'),
    ('interval', '{1 year 2 mons -3 days 04:05:06.7,0}'),
    ('uuid', '{00000000-0000-0000-0000-000000000000,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}'),
    ('text', ARRAY['', ' ', 'NULL', '007', '1.', '{a,b}', '(,)', '"', '""', '\', E'\b\f\n\r\t\x01\x7f', 'Ynys Môn 長野県 🙂', E'\u2028<&>', repeat('long ', 2000)]),
    ('char(4)', '{a}'),
    ('"char"', '{x,""}'),
    ('name', '{pg_class}'),
    ('bytea', ARRAY['\x', '\x00ff5c22']),
    ('bit varying', '{"",0101}'),
    ('json', ARRAY['null', '"x"', E' {"b": 1e2,\n "a": [1.50, "\\u00e9\\""], "b": {}} ']),
    ('jsonb', ARRAY['null', '[]', '{"a": {"b": [true, 1.0, "\\"]}}']),
    ('inet', '{10.0.0.1/8,::1}'),
    ('point', ARRAY['(1,2.5)']),
    ('box', ARRAY['(1,1),(0,0)']),
    ('int4range', ARRAY['empty', '[1,5)']),
    ('tstzrange', ARRAY['[2020-01-01,)']),
    ('int4multirange', ARRAY['{[1,2),[4,5)}']),
    ('tsvector', ARRAY['a:1 ''b c''']),
    ('int2vector', ARRAY['1 2 3', '7']),
    ('oidvector', ARRAY['23 25']),
    ('mood', '{sad,so so,"NULL"}'),
    ('hstore', ARRAY['', 'a=>1, "b \"c"=>NULL, ""=>"", n=>"NULL", "x, y"=>"\\"']),
    ('flags', ARRAY['{}', '{t,NULL}', '{{t},{f}}']),
    ('nothing', ARRAY['()']),
    ('single', ARRAY['()', '(1)']),
    ('"Inner Part"', ARRAY['(,,)', '("",infinity,null)', '(NULL,2020-01-01,"{""k"": ""\\\\""}")', '({x},,)']),
    ('outer_part', ARRAY['(,,)', ROW(ROW('q"\', '2001-02-03 BC', '[1]')::"Inner Part", ARRAY[ROW('}', NULL, '"{"')::"Inner Part", NULL], 2.50)::text]);

-- Each type comes alone, in an array, and in two dimensions with bounds.
CREATE TABLE every_type (id int PRIMARY KEY);
INSERT INTO every_type SELECT generate_series(1, 16);
DO $$
DECLARE
    a record;
BEGIN
    FOR a IN SELECT *, row_number() OVER () AS n FROM awkward LOOP
        EXECUTE format('ALTER TABLE every_type ADD c%s %s, ADD list%1$s %2$s[], ADD grid%1$s %2$s[]', a.n, a.type);
        FOR id IN 1..15 LOOP
            EXECUTE format('UPDATE every_type SET c%s = %L, list%1$s = %3$L, grid%1$s = %4$L WHERE id = %5$s',
                a.n, a.literals[id],
                CASE WHEN a.type = 'box' THEN '{(1,1),(0,0);NULL;(3,3),(2,2)}' ELSE a.literals[id:id + 2]::text END,
                CASE WHEN a.type <> 'box' THEN array_fill(a.literals[id], '{2,2}', '{0,-3}') END,
                id);
        END LOOP;
    END LOOP;
END $$;
