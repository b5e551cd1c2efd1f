-- The template language that an index's SQL is written in. A scope is a JSON object.
--
--   {{name}}                      the scope's text, never itself searched for tags
--   {{> name}}                    the template fragments/name
--   {{#list , }} ... {{/list}}    the body for each item, with its fields in scope and an optional separator
--   {{#flag}} ... {{/flag}}       the body if the flag is true; {{^flag}} for false
--   {{#rungs e.list >= b}} ... {{/rungs}}   the body for each rung of a ladder, joined by UNION ALL
--   {{#arguments list}} n bigint {{/arguments}}   an argument for each term, then those in the body
--   {{e.list ...}}                an ordering or comparison of rows: see pgrank.render_terms
CREATE OR REPLACE FUNCTION pgrank.render(template text, scope jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    result text := '';
    tag text;
    section text;
    argument text;
    body text;
    items jsonb;
BEGIN
    WHILE strpos(template, '{{') > 0 LOOP
        result := result || left(template, strpos(template, '{{') - 1);
        template := substr(template, strpos(template, '{{') + 2);
        tag := split_part(template, '}}', 1);
        template := substr(template, length(tag) + 3);

        IF tag ~ '^[#^]' THEN
            section := substring(tag FROM '\w+');
            argument := substr(tag, length(section) + 3);
            body := split_part(template, '{{/' || section || '}}', 1);
            template := substr(template, length(body) + length(section) + 6);
            items := scope -> section;
            IF section = 'rungs' THEN
                items := pgrank.rungs(argument, scope);
                argument := 'UNION ALL';
            ELSIF section = 'arguments' THEN
                items := pgrank.arguments(scope -> argument, pgrank.render(body, scope));
                body := '{{declaration}}';
                argument := ', ';
            ELSIF jsonb_typeof(items) = 'boolean' THEN
                items := CASE WHEN items::boolean = (tag ^@ '#') THEN '[{}]' ELSE '[]' END;
            END IF;
            ASSERT items IS NOT NULL, format('no %s in scope', section);
            result := result || coalesce(
                (SELECT string_agg(pgrank.render(body, scope || item), argument ORDER BY n)
                 FROM jsonb_array_elements(items) WITH ORDINALITY i (item, n)), '');
        ELSIF tag ^@ '> ' THEN
            result := result || pgrank.render(
                (SELECT t.body FROM pgrank.templates t WHERE t.name = 'fragments/' || substr(tag, 3)), scope);
        ELSIF tag ~ '^\w*\.' THEN
            result := result || pgrank.render_terms(tag, scope);
        ELSE
            result := result || (scope ->> tag);
        END IF;
        ASSERT result IS NOT NULL, format('cannot render {{%s}}', tag);
    END LOOP;
    RETURN result || template;
END
$$;

-- Declares an argument named after each term, then the fixed ones. A term yields on a clash.
CREATE OR REPLACE FUNCTION pgrank.arguments(terms jsonb, fixed text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    taken text[] := ARRAY(SELECT m[1] FROM regexp_matches(fixed, '(?:^|,)\s*(\w+)', 'g') m);
    declarations text[];
    term jsonb;
    name text;
BEGIN
    FOR term IN SELECT jsonb_array_elements(terms) LOOP
        name := pgrank.unused_name(term ->> 'name', taken);
        taken := taken || name;
        declarations := declarations || format('%I %s', name, term ->> 'argument_type');
    END LOOP;
    RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object('declaration', d)), '[]')
            FROM unnest(declarations || fixed) d WHERE d <> '');
END
$$;

-- Renders a template whose $body$ marks gain a digest of the scope, so that no name or expression of
-- the user's can end a function's body.
CREATE OR REPLACE FUNCTION pgrank.render_script(template text, scope jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN pgrank.render(replace(template, '$body$', format('$body_%s$', encode(sha256(jsonb_send(scope)), 'hex'))), scope);

CREATE OR REPLACE FUNCTION pgrank.run_template(template text, scope jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE pgrank.render_script(template, scope);
END
$$;
