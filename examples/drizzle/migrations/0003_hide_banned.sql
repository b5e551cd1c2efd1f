SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name',
    where_clause => 'NOT banned', or_replace => true);
