import pytest

from liftline.sources.feeds.checks.unmapped_events import taken_for_sales


@pytest.mark.parametrize(
    ("values", "names_events"),
    [
        (["sale", "abandoned_cart"], False),
        (["Sale", "Gift Basket"], False),
        (["paid", "organic", "cart_email"], False),
        (["checkout", "cart"], False),
        (["sale", "AddToCart"], True),
        (["sale", "cart"], True),
        (["sale", "refund"], True),
        (["purchase", "cart_abandoned"], True),
    ],
)
def test_campaigns_and_categories_are_not_taken_for_events(values, names_events):
    assert bool(taken_for_sales({"kind": values})) == names_events
