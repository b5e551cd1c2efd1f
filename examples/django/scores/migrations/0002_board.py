from pathlib import Path

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scores", "0001_players")]

    operations = [
        migrations.RunSQL(Path(__file__).with_name("pgrank.sql").read_text("utf-8"), migrations.RunSQL.noop),
        migrations.RunSQL(
            "SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name')",
            "SELECT pgrank.drop_index('board')",
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                ("player", models.OneToOneField("scores.Player", models.DO_NOTHING, primary_key=True, db_column="id", serialize=False)),
                ("rank", models.BigIntegerField()),
                ("name", models.TextField()),
                ("score", models.IntegerField()),
            ],
            options={"db_table": '"board"."by_key"', "managed": False},
        ),
    ]
