from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Player",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("score", models.IntegerField()),
                ("banned", models.BooleanField(default=False)),
            ],
            options={"db_table": "players"},
        ),
    ]
