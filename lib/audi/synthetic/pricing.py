"""How a vehicle's price moves when it becomes a candidate of another model, with other options."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from audi.synthetic.generation import Codes


@dataclass(frozen=True)
class PriceList:
    """What is known of one model's prices. `options` holds the codes whose own row states one."""

    base_msrp: Decimal | None
    options: Mapping[str, Decimal]


@dataclass(frozen=True)
class Repricing:
    """From one source model to one target model."""

    base_rise: Decimal
    options: Mapping[str, Decimal]

    @classmethod
    def between(cls, source: PriceList, target: PriceList) -> Self:
        old, new = source.base_msrp, target.base_msrp
        return cls(Decimal(0) if old is None or new is None else new - old, {**source.options, **target.options})

    def change(self, before: Codes, after: Codes) -> Decimal:
        """`before` is the source's set under this year's names, so that a rename is neither a gain nor a loss."""
        return self.base_rise + self._total(after - before) - self._total(before - after)

    def _total(self, codes: Codes) -> Decimal | int:
        return sum(self.options.get(code, 0) for code in codes)
