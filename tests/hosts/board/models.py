from django.db.models import Q, Value
from spirit.comment.models import Comment

from tribe_trust.binding import bind

reported = bind(
    "spirit_comment_flag.Flag",
    topic="reported",
    kind="flag",
    source="user",
    subject="comment",
    answer=Value("yes"),
    author="comment__user",
    time="date",
    visible=Comment.objects.for_access,
    text="comment",
    reason="reason",
    note="body",
    severity={0: 2},
    upheld=Q(is_removed=True),
    dismissed=Q(commentflag__is_closed=True),
    hide={"is_removed": True},
    show={"is_removed": False},
)
