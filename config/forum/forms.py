from django import forms

from config.forum.models import Brigade, Post, Report, Vote


class PostForm(forms.Form):
    title = forms.CharField(max_length=200)


class VoteForm(forms.Form):
    """No value takes the vote back."""

    value = forms.TypedChoiceField(choices=Vote.Value.choices, coerce=int, required=False)


class ReportForm(forms.Form):
    reason = forms.ChoiceField(choices=Report.Reason.choices, required=False)


class BrigadeForm(forms.Form):
    post = forms.ModelChoiceField(Post.objects.all())
    aim = forms.ChoiceField(choices=Brigade.Aim.choices)
