import pytest

from tribe_trust.binding import bind


@pytest.fixture
def product():
    from tests.binding.market.models import Product

    return Product.objects.create()


@pytest.fixture
def declare():
    """A binding for one case: ratings of products, unless the arguments say otherwise."""
    made = []

    def make(model="market.Review", **changes):
        usual = {"topic": "extra", "source": "user", "subject": "product", "answer": "score", "scale": (1, 5)}
        made.append(bind(model, **usual | changes))
        return made[-1]

    yield make
    for binding in made:
        binding.unbind()
