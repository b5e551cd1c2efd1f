SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name');
