IF NOT EXISTS (SELECT FROM pgrank.indexes i WHERE i.name = {{index_name}} AND i.state IN ('ready', 'stale')) THEN
    PERFORM pgrank.refuse_to_answer({{index_name}});
END IF;
