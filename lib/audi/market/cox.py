"""How much faster each trait sells, all else equal: Cox's proportional hazards. It needs no Spark.

A sale is compared only with the vehicles of its own model that stood as long. All traits are fitted together, so one
that is merely ordered along with a popular one gets no credit for it.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Of a log ratio: few traits triple the chance, or cut it to a third. Without it, a small line's ratios run wild.
PRIOR_VARIANCE = 0.25
MAX_STEPS, SETTLED = 25, 1e-6


def fit(traits: Floats, models: Integers, days: Integers, has_sold: Floats) -> tuple[Floats, Floats]:
    """Each trait's log ratio of the daily chance to sell, and their covariance. Every array has a row per vehicle."""
    shape = (int(models.max()) + 1, int(days.max()) + 1)
    order = np.lexsort((days, models))
    traits, has_sold, cells = traits[order], has_sold[order], np.ravel_multi_index((models, days), shape)[order]
    filled, starts = np.unique(cells, return_index=True)
    sales = np.bincount(cells, has_sold, shape[0] * shape[1])

    def of_those_present(values: Floats) -> Floats:
        """For each model and day, the sums over the vehicles that stood at least so long."""
        sums = np.zeros((sales.size, values.shape[1]))
        sums[filled] = np.add.reduceat(values, starts)
        return sums.reshape(*shape, -1)[:, ::-1].cumsum(axis=1)[:, ::-1].reshape(sums.shape)

    effects, prior = np.zeros(traits.shape[1]), np.eye(traits.shape[1]) / PRIOR_VARIANCE
    for _ in range(MAX_STEPS):  # Newton's method
        paces = np.exp(traits @ effects)[:, None]
        present = np.maximum(of_those_present(paces), np.finfo(float).tiny)
        usual_traits = of_those_present(paces * traits) / present
        expected = paces[:, 0] * (sales / present[:, 0]).reshape(shape).cumsum(axis=1).ravel()[cells]
        information = (traits.T * expected) @ traits - (usual_traits.T * sales) @ usual_traits + prior
        step = np.linalg.solve(information, traits.T @ (has_sold - expected) - prior @ effects)
        effects += step / max(1, np.abs(step).max())
        if np.abs(step).max() < SETTLED:
            break
    return effects, np.linalg.inv(information).astype(np.float64)
