"""A host with three kinds of primary key, and a bound table of ratings for each."""
# ruff: noqa: DJ008

from django.db import models

from tribe_trust.binding import Binding, bind


class Goods(models.Model):
    name = models.CharField(max_length=100)
    shelf = models.IntegerField(db_index=True)

    class Meta:
        abstract = True


class Numbered(Goods):
    pass


class Coded(Goods):
    id = models.UUIDField(primary_key=True)


class Named(Goods):
    id = models.CharField(primary_key=True, max_length=50)


class Rating(models.Model):
    voter = models.IntegerField()
    score = models.IntegerField()
    written = models.DateTimeField()

    class Meta:
        abstract = True
        unique_together = [("goods", "voter")]


class NumberedRating(Rating):
    goods = models.ForeignKey(Numbered, models.CASCADE)


class CodedRating(Rating):
    goods = models.ForeignKey(Coded, models.CASCADE)


class NamedRating(Rating):
    goods = models.ForeignKey(Named, models.CASCADE)


BINDINGS = {
    keys: bind(
        model, topic=keys, source="voter", subject="goods", answer="score", scale=(1, 5), time="written"
    )
    for keys, model in {"integer": NumberedRating, "uuid": CodedRating, "text": NamedRating}.items()
}


class Post(Goods):
    pass


class Vote(Rating):
    goods = models.ForeignKey(Post, models.CASCADE, related_name="votes")


def bind_votes() -> Binding:
    answers = {1: "no", 2: "no", 3: "yes", 4: "yes", 5: "yes"}
    return bind(
        Vote,
        topic="votes",
        kind="vote",
        source="voter",
        subject="goods",
        answer="score",
        answers=answers,
        time="written",
    )
