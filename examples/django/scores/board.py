from django.db import connection

from .models import Standing


class Board:
    """The whole board, for Django's Paginator."""

    def count(self):
        with connection.cursor() as cursor:
            cursor.execute("SELECT board.size()")
            return cursor.fetchone()[0]

    def __getitem__(self, rows):
        return list(Standing.objects.raw("SELECT * FROM board.by_rank(%s, %s)", [rows.start + 1, rows.stop]))


def catch_up():
    """Waits until the board shows all that has committed. It cannot run in an atomic block."""
    with connection.cursor() as cursor:
        cursor.execute("CALL pgrank.sync('30s')")
