from django.db import models


class Player(models.Model):
    name = models.TextField()
    score = models.IntegerField()
    banned = models.BooleanField(default=False)

    class Meta:
        db_table = "players"


class Standing(models.Model):
    player = models.OneToOneField(Player, models.DO_NOTHING, primary_key=True, db_column="id")
    rank = models.BigIntegerField()
    name = models.TextField()
    score = models.IntegerField()

    class Meta:
        managed = False
        db_table = '"board"."by_key"'

    def __str__(self):
        return f"{self.rank} {self.name} {self.score}"
