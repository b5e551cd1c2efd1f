CREATE TABLE public.state_log (n bigserial, name text, kind text, state text, reason text);

CREATE FUNCTION public.log_state() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO public.state_log (name, kind, state, reason) VALUES (NEW.name, NEW.kind, NEW.state, NEW.error);
    RETURN NULL;
END
$$;

CREATE TRIGGER log_state AFTER UPDATE ON pgrank.consumers
FOR EACH ROW WHEN (OLD.state <> NEW.state) EXECUTE FUNCTION public.log_state();
