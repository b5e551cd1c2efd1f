from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("scores", "0002_board")]

    operations = [
        migrations.RunSQL(
            """SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name',
                   where_clause => 'NOT banned', or_replace => true)""",
            "SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name', or_replace => true)",
        ),
    ]
