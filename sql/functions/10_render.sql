-- The template language that an index's SQL is written in. A scope is a JSON object.
--
--   {{name}}                      the scope's text, never itself searched for tags
--   {{> name}}                    the template fragments/name
--   {{#list , }} ... {{/list}}    the body for each item, with its fields in scope and an optional separator
--   {{#flag}} ... {{/flag}}       the body if the flag is true; {{^flag}} for false
--   {{#rungs e.list >= b}} ... {{/rungs}}   the body for each rung of a ladder, joined by UNION ALL
--   {{#arguments list}} n bigint {{/arguments}}   an argument for each term, then those in the body
--   {{e.list ...}}                an ordering or comparison of rows: see pgrank.render_terms
--
-- `fields` are those of the enclosing items. They hide the scope's, and are kept apart from it because
-- a scope can be a megabyte to copy. `chain` is for errors: the template's name, then those of the
-- fragments that led here.
CREATE OR REPLACE FUNCTION pgrank.render_within(template text, scope jsonb, fields jsonb, chain text DEFAULT 'unnamed') RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    pieces CONSTANT text[] := string_to_array(template, '{{');  -- each but the first starts with a tag
    result text := coalesce(pieces[1], template);
    piece text;
    tag text;
    rendered text;
    opening text;  -- the tag of the section whose body is being gathered
    closing text;
    body text;
BEGIN
    FOREACH piece IN ARRAY pieces[2:] LOOP
        tag := split_part(piece, '}}', 1);
        IF tag = piece THEN
            PERFORM pgrank.fail_rendering(chain, split_part(tag, E'\n', 1), 'the tag is never closed');
        ELSIF tag <> closing THEN
            body := body || '{{' || piece;
            CONTINUE;
        ELSIF tag = closing THEN
            rendered := pgrank.render_section(opening, body, scope, fields, chain);
            closing := NULL;
        ELSIF left(tag, 1) IN ('#', '^') THEN
            opening := tag;
            closing := '/' || substr(split_part(tag, ' ', 1), 2);
            body := substr(piece, length(tag) + 3);
            CONTINUE;
        ELSIF tag ^@ '> ' THEN
            SELECT pgrank.with_body_marks(t.body, scope) INTO body FROM pgrank.templates t WHERE t.name = 'fragments/' || substr(tag, 3);
            IF NOT FOUND THEN
                PERFORM pgrank.fail_rendering(chain, tag, 'there is no such fragment');
            END IF;
            rendered := pgrank.render_within(body, scope, fields, chain || ' > fragments/' || substr(tag, 3));
        ELSIF strpos(tag, '.') > 0 THEN
            rendered := pgrank.render_terms(tag, pgrank.terms_scope(tag, scope, fields));
        ELSE
            rendered := coalesce(fields -> tag, scope -> tag) #>> '{}';
        END IF;
        IF rendered IS NULL THEN
            PERFORM pgrank.fail_rendering(chain, tag, CASE WHEN tag ^@ '/' THEN 'no such section is open' ELSE 'the scope has no value for it' END);
        END IF;
        result := result || (rendered || substr(piece, length(tag) + 3));
    END LOOP;
    IF closing IS NOT NULL THEN
        PERFORM pgrank.fail_rendering(chain, opening, 'the section is never closed');
    END IF;
    RETURN result;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.with_body_marks(template text, scope jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN replace(template, '$body$', coalesce(scope ->> 'body_mark', '$body$'));

CREATE OR REPLACE FUNCTION pgrank.fail_rendering(chain text, tag text, cause text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('internal_error', format('cannot render {{%s}} in template %s: %s', tag, chain, cause),
    'This is a fault in pgrank. Please report it, with the definition of the index.');

CREATE OR REPLACE FUNCTION pgrank.render(template text, scope jsonb, template_name text DEFAULT 'unnamed') RETURNS text
LANGUAGE sql STABLE SET standard_conforming_strings = on
RETURN pgrank.render_within(template, scope, '{}', template_name);

-- Renders the body of the section that a tag opens.
CREATE OR REPLACE FUNCTION pgrank.render_section(tag text, body text, scope jsonb, fields jsonb, chain text DEFAULT 'unnamed') RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    section CONSTANT text := substr(split_part(tag, ' ', 1), 2);
    argument text := substr(tag, length(section) + 3);
    items jsonb := coalesce(fields -> section, scope -> section);
    rendered text[] := '{}';
BEGIN
    IF section = 'rungs' THEN
        items := pgrank.rungs(argument, pgrank.terms_scope(argument, scope, fields));
        argument := 'UNION ALL';
    ELSIF section = 'arguments' THEN
        items := CASE WHEN scope ? argument THEN pgrank.arguments(scope -> argument, pgrank.render_within(body, scope, fields, chain)) END;
        body := '{{declaration}}';
        argument := ', ';
    ELSIF jsonb_typeof(items) = 'boolean' THEN
        RETURN CASE WHEN items::boolean = (tag ^@ '#') THEN pgrank.render_within(body, scope, fields, chain) ELSE '' END;
    END IF;
    IF jsonb_typeof(items) IS DISTINCT FROM 'array' THEN
        PERFORM pgrank.fail_rendering(chain, tag, 'the scope has no such list or flag');
    ELSIF tag ^@ '^' THEN
        PERFORM pgrank.fail_rendering(chain, tag, 'only a flag can be negated');
    END IF;
    IF jsonb_array_length(items) > 16 THEN  -- one copy of the scope is now cheaper than one of the fields for each item
        scope := scope || fields;
        fields := '{}';
    END IF;
    FOR i IN 1..jsonb_array_length(items) LOOP
        rendered[i] := pgrank.render_within(body, scope, fields || (items -> (i - 1)), chain);
    END LOOP;
    RETURN array_to_string(rendered, argument);
END
$$;

-- The part of a scope that a tag such as "e.list < b" needs; NULL if the list is not in scope.
CREATE OR REPLACE FUNCTION pgrank.terms_scope(tag text, scope jsonb, fields jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    list CONSTANT text := split_part(split_part(tag, ' ', 1), '.', 2);
BEGIN
    RETURN CASE WHEN fields ? list OR scope ? list
                THEN jsonb_build_object('own', scope -> 'own', list, coalesce(fields -> list, scope -> list)) END;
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

-- Renders a template. Its $body$ marks, and those of its fragments, gain a digest of the scope, so that no name
-- or expression of the user's can end a function's body.
CREATE OR REPLACE FUNCTION pgrank.render_script(template text, scope jsonb, template_name text DEFAULT 'unnamed') RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT pgrank.render(pgrank.with_body_marks(template, marked), marked, template_name)
        FROM jsonb_insert(scope, '{body_mark}', to_jsonb(format('$body_%s$', encode(sha256(jsonb_send(scope)), 'hex')))) marked);

CREATE OR REPLACE FUNCTION pgrank.run_script(script text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE script;
END
$$;

-- Making a function can read the literals of its expressions, so this has the settings of their normal form.
CREATE OR REPLACE FUNCTION pgrank.run_rendered(script text, template_name text) RETURNS void
LANGUAGE plpgsql SET standard_conforming_strings = on SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on AS $$
BEGIN
    -- An error's context quotes this statement, and so names the template. All else about the error
    -- stays as it is, since its cause may be a user's expression.
    EXECUTE format('SELECT pgrank.run_script($1) -- template %s', template_name) USING script;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.run_template(template text, scope jsonb, template_name text DEFAULT 'unnamed') RETURNS void
LANGUAGE sql
RETURN pgrank.run_rendered(pgrank.render_script(template, scope, template_name), template_name);
