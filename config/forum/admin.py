from django.contrib import admin

from config.forum.models import Post


@admin.register(Post)
class PostAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ("title", "author", "created")
    raw_id_fields = ("author",)
    # The list of propositions searches by these too.
    search_fields = ("title",)
