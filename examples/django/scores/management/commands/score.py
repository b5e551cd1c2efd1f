from django.core.management.base import BaseCommand

from scores.board import catch_up
from scores.models import Player, Standing


class Command(BaseCommand):
    help = "Sets a player's score, and prints the new rank."

    def add_arguments(self, parser):
        parser.add_argument("player", type=int)
        parser.add_argument("score", type=int)

    def handle(self, *args, player, score, **options):
        Player.objects.filter(pk=player).update(score=score)
        catch_up()
        self.stdout.write(str(Standing.objects.filter(pk=player).first() or "not on the board"))
