from django.core.management.base import BaseCommand
from django.core.paginator import Paginator

from scores.board import Board


class Command(BaseCommand):
    help = "Prints a page of the board."

    def add_arguments(self, parser):
        parser.add_argument("number", type=int)

    def handle(self, *args, number, **options):
        for standing in Paginator(Board(), 10).page(number):
            self.stdout.write(str(standing))
