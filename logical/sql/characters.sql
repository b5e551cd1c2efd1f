-- Each character of the database's encoding that is not ASCII and has an equivalent in UTF-8, and that
-- equivalent, both in hexadecimal. The encodings with several bytes to a character are all EUC.
DO $$
DECLARE
    encoding CONSTANT name := pg_catalog.getdatabaseencoding();
    longest CONSTANT integer := pg_catalog.pg_encoding_max_length(pg_catalog.pg_char_to_encoding(encoding));
    candidate text;
    pairs text[] := '{}';
BEGIN
    FOR candidate IN
        SELECT pg_catalog.to_hex(byte) FROM pg_catalog.generate_series(128, 255) byte WHERE longest = 1
        UNION ALL
        SELECT '8e' || pg_catalog.to_hex(byte) FROM pg_catalog.generate_series(161, 254) byte WHERE longest = 3
        UNION ALL
        SELECT plane || pg_catalog.to_hex(first) || pg_catalog.to_hex(second)
        FROM (SELECT '' WHERE longest > 1
              UNION ALL SELECT '8f' WHERE longest = 3
              UNION ALL SELECT '8e' || pg_catalog.to_hex(byte) FROM pg_catalog.generate_series(161, 167) byte WHERE longest = 4) p (plane),
             pg_catalog.generate_series(161, 254) first, pg_catalog.generate_series(161, 254) second
    LOOP
        BEGIN
            pairs[pg_catalog.cardinality(pairs) + 1] :=
                candidate || ' ' || pg_catalog.encode(pg_catalog.convert(pg_catalog.decode(candidate, 'hex'), encoding, 'UTF8'), 'hex');
        EXCEPTION WHEN untranslatable_character OR character_not_in_repertoire THEN
            NULL;
        END;
    END LOOP;
    PERFORM pg_catalog.set_config('pgrank.characters', pg_catalog.array_to_string(pairs, ','), true);
END
$$;
SELECT pg_catalog.string_to_table(pg_catalog.current_setting('pgrank.characters'), ',')
