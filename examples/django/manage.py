"""The Django example of docs/applications.md. In an empty database:

    export PGHOST=localhost PGDATABASE=game
    replicator sql > scores/migrations/pgrank.sql    # an application would commit this file
    python3 manage.py test                           # needs no daemon
    python3 manage.py migrate
    replicator run --source postgres://localhost/game &
    psql -c "INSERT INTO players VALUES (1, 'ann', 5, false), (2, 'bob', 7, false)"
    python3 manage.py score 1 9                      # sets a player's score, and prints the new rank
    python3 manage.py page 1
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    execute_from_command_line()
