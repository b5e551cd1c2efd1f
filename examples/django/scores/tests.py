from django.core.management import call_command
from django.core.paginator import Paginator
from django.db import connection
from django.db.models.signals import post_migrate
from django.dispatch import receiver
from django.test import TestCase, TransactionTestCase

from .board import Board
from .models import Player, Standing


def refresh():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pgrank.refresh('board')")


# Django sends this signal after the flush that ends each TransactionTestCase.
@receiver(post_migrate)
def reset_emptied(**kwargs):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pgrank.reset_emptied()")


def first_page():
    return [str(standing) for standing in Paginator(Board(), 10).page(1)]


class RolledBack(TestCase):
    def test_ties_share_a_rank(self):
        ann = Player.objects.create(name="ann", score=5)
        Player.objects.create(name="bob", score=7)
        Player.objects.create(name="cat", score=7)
        refresh()
        self.assertEqual(ann.standing.rank, 3)
        self.assertEqual(first_page(), ["1 bob 7", "1 cat 7", "3 ann 5"])

    def test_the_banned_have_no_rank(self):
        dan = Player.objects.create(name="dan", score=9, banned=True)
        refresh()
        self.assertFalse(Standing.objects.filter(player=dan).exists())

    def test_the_board_starts_empty(self):
        self.assertEqual(first_page(), [])


class Flushed(TransactionTestCase):
    def test_a_flush_empties_the_board(self):
        Player.objects.create(name="ann", score=5)
        refresh()
        self.assertEqual(first_page(), ["1 ann 5"])
        call_command("flush", interactive=False)
        self.assertEqual(first_page(), [])
