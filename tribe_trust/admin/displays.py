"""How the admin shows each kind of topic. Longer passages are in the kind's template."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from django.utils.translation import gettext_lazy as _

from tribe_trust.admin.figures import answer, concluded, number
from tribe_trust.models import Result, Status, Topic

SHOWN_ANSWERS = 5
# A scale with more steps than this is charted in bands, and gets no button for each rating.
BANDS = 10
LIKELIHOODS = (
    (0.99, _("Almost certainly “%(answer)s”")),
    (0.9, _("Very likely “%(answer)s”")),
    (0.7, _("Probably “%(answer)s”")),
    (0.0, _("Leaning towards “%(answer)s”")),
)


class Button(NamedTuple):
    """A verdict in one click, or by typing `keys`."""

    answer: str
    label: Any
    keys: str


@dataclass(frozen=True)
class Display(ABC):
    topic: Topic

    label: ClassVar[Any]
    # Whether its opinions have sides to chart.
    tallied: ClassVar[bool] = True
    unit: ClassVar[Any] = _("An ordinary trusted source's vote weighs about 1.")
    # Words for the verdicts that need them, and what each status means.
    verdict_names: ClassVar[Mapping[str, Any]] = {}
    meanings: ClassVar[Mapping[str, Any]] = {
        Status.SETTLED: _("A verdict fixes the answer, whatever the votes say."),
        Status.DECIDED: _("The opinions that count point one way."),
        Status.CONTESTED: _("Sources disagree. A verdict would show who is right."),
        Status.INSUFFICIENT: _("Too few trusted sources have spoken yet."),
    }

    @property
    def reviewed(self) -> bool:
        """Whether moderators are asked for verdicts on it."""
        return self.topic.is_reviewed

    def accepts(self) -> str:
        answers = self.topic.answers
        more = ["…"] if len(answers) > SHOWN_ANSWERS or self.topic.open_answers else []
        return ", ".join([*answers[:SHOWN_ANSWERS], *more]) or answer(None)

    @abstractmethod
    def headline(self, result: Result) -> str: ...

    def buttons(self) -> list[Button]:
        return []

    def bands(self, said: Any) -> tuple[Any, list[Any]]:
        """An array of what was said, rounded for a chart, and the chart's bars."""
        return said, [*self.topic.answers, *{None} & set(said.tolist())]


class ChoiceDisplay(Display):
    label = _("Choice: one answer is right")

    def headline(self, result: Result) -> str:
        if not result.answer:
            return str(_("A tie"))
        if result.status == Status.SETTLED:
            return _("Settled as “%(answer)s”") % {"answer": result.answer}
        likelihood = next(text for least, text in LIKELIHOODS if (result.probability or 0) >= least)
        return likelihood % {"answer": result.answer}

    def buttons(self) -> list[Button]:
        return [Button(each, each, str(key)) for key, each in enumerate(self.topic.answers, 1)]


class RatingDisplay(Display):
    label = _("Rating: stars on a scale")

    @property
    def scale(self) -> tuple[float, float]:
        return self.topic.rules.bounds

    def accepts(self) -> str:
        return " – ".join(map(number, self.scale))

    def headline(self, result: Result) -> str:
        return _("%(score)s out of %(top)s") % {"score": answer(result.score), "top": number(self.scale[1])}

    def buttons(self) -> list[Button]:
        low, high = math.ceil(self.scale[0]), math.floor(self.scale[1])
        whole = range(low, high + 1) if high - low <= BANDS else ()
        return [Button(rating, rating, rating) for rating in map(str, whole)]

    def bands(self, said: Any) -> tuple[Any, list[Any]]:
        if len(set(said.tolist())) > BANDS + 1:
            low, high = self.scale
            step = (high - low) / BANDS
            said = low + ((said - low) / step).round() * step
        return said, sorted(set(said.tolist()), reverse=True)


class VoteDisplay(Display):
    label = _("Vote: up and down, or likes")
    meanings: ClassVar[Mapping[str, Any]] = {
        **Display.meanings,
        Status.CONTESTED: _("Voters are evenly split."),
        Status.INSUFFICIENT: _("There are too few votes to say which way they lean."),
    }

    def headline(self, result: Result) -> str:
        return _("Points: %(points)s · %(score)s in favour") % {
            "points": number(round(result.points or 0.0, 1)),
            "score": concluded(self.topic, result.score),
        }


class FlagDisplay(Display):
    label = _("Flag: reports to uphold or dismiss")
    tallied = False
    unit = _("A report weighs more, the more of its reporter's others were upheld.")
    verdict_names: ClassVar[Mapping[str, Any]] = {"yes": _("upheld"), "no": _("dismissed")}
    meanings: ClassVar[Mapping[str, Any]] = {
        Status.SETTLED: _("A moderator has decided this case."),
        Status.DECIDED: _("The reporters' records point one way."),
        Status.CONTESTED: _("The reporters' records leave it open."),
        Status.INSUFFICIENT: _("Too few reliable members have reported it."),
    }

    def headline(self, result: Result) -> str:
        if result.status == Status.SETTLED:
            return str(_("Upheld") if result.answer == "yes" else _("Dismissed"))
        score, backed = (concluded(self.topic, each) for each in (result.score, result.forecast))
        if not self.topic.wrongly_hidden or score == backed:
            return _("%(score)s likely to be upheld") % {"score": score}
        # Hiding goes by the second figure.
        text = _("%(score)s likely to be upheld (%(backed)s from reporters who were upheld before)")
        return text % {"score": score, "backed": backed}

    @property
    def needed_to_hide(self) -> float | None:
        return self.topic.wrongly_hidden and 1 - self.topic.wrongly_hidden

    def buttons(self) -> list[Button]:
        return [Button("yes", _("Uphold"), "1"), Button("no", _("Dismiss"), "2")]


DISPLAYS: dict[str, type[Display]] = {
    "choice": ChoiceDisplay,
    "rating": RatingDisplay,
    "vote": VoteDisplay,
    "flag": FlagDisplay,
}


def display(topic: Topic) -> Display:
    return DISPLAYS[topic.kind](topic)
