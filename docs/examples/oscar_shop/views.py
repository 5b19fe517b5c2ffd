from django.shortcuts import get_object_or_404, render
from django.views.generic import ListView
from oscar.core.loading import get_model

from oscar_shop.bindings import helpful, stars
from oscar_shop.recommendations import recommend
from tribe_trust.binding import with_reputation

Product = get_model("catalogue", "Product")
Partner = get_model("partner", "Partner")


class BestRated(ListView):
    template_name = "oscar_shop/best_rated.html"
    paginate_by = 20

    def get_queryset(self):
        return stars.annotate(Product.objects.browsable().base_queryset()).order_by("-trust_low")


class BestSellers(ListView):
    template_name = "oscar_shop/sellers.html"
    paginate_by = 20

    def get_queryset(self):
        return with_reputation(Partner.objects.all(), "stars").order_by("-reputation_low", "pk")


def advice_on(request, pk):
    product = get_object_or_404(Product.objects.public(), pk=pk)
    context = {
        "product": product,
        "reviews": helpful.top(product.reviews.approved().select_related("user"), 3),
        "recommended": recommend(product, request.user),
    }
    return render(request, "oscar_shop/advice.html", context)
