"""A simulated US market that writes Audi's feeds and knows what really happened."""

from audi.simulator.market import Market, Truth
from audi.simulator.scenario import TASTES, Trouble
from audi.simulator.stock import Stock

__all__ = ["TASTES", "Market", "Stock", "Trouble", "Truth"]
