import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from audi.market import cox


def market(seed, vehicles=3000):
    """The first trait doubles the daily chance to sell. The second goes with it, and the third with a fast model."""
    random = np.random.default_rng(seed)
    models, liked = random.integers(0, 2, vehicles), random.random(vehicles) < 0.4
    along = liked ^ (random.random(vehicles) < 0.15)
    traits = np.column_stack([liked, along, random.random(vehicles) < 0.2 + 0.6 * models]).astype(float)
    stays = random.geometric(0.01 * (1 + liked) * (1 + 2 * models))
    watched = random.integers(1, 90, vehicles)
    return traits, models, np.minimum(stays, watched), (stays <= watched).astype(float)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_only_the_trait_that_sells_gets_the_credit(seed):
    effects, covariance = cox.fit(*market(seed))
    errors = np.sqrt(np.diag(covariance))
    assert (np.abs(effects - [np.log(2), 0, 0]) < 4 * errors).all()
    assert errors.max() < 0.1


def test_a_trait_that_never_sells_or_that_all_have_stays_finite_and_unsure():
    _, models, days, has_sold = market(1, 200)
    effects, covariance = cox.fit(np.column_stack([1 - has_sold, np.ones(200)]), models, days, has_sold)
    assert -6 < effects[0] < -1
    assert np.allclose([effects[1], covariance[1, 1]], [0, cox.PRIOR_VARIANCE])
