"""What is stored of a fit to a topic where one answer is right."""

from dataclasses import dataclass

from tribe_trust.common.columns import Bools, Floats
from tribe_trust.core.accounts.state import Accounts, Norms
from tribe_trust.core.model import State


@dataclass(frozen=True, kw_only=True)
class ChoiceAccounts(Accounts):
    weight: Floats  # by source and answer
    verified: Floats  # the weight that verdicts alone would give it
    known: Bools  # its record is long enough to speak for itself
    blameless: Bools  # nothing that it did itself counts against it
    camp: Floats  # the chance that it is in the second of two rival camps


@dataclass(frozen=True, kw_only=True)
class ChoiceNorms(Norms):
    base: Floats
    lift: Floats
    patience: float
    newcomer_accuracy: float
    newcomer_doubt: float = 0.0
    rivalry: float = 0.0  # how far two camps are opposed, of which neither is shown to be a ring
    lockstep: float = 0.0  # how far one of them votes as one
    edge: float = 0.5  # the chance that the second camp is right in a dispute


ChoiceState = State[ChoiceAccounts, ChoiceNorms]
