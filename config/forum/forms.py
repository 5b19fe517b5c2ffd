from django import forms

from config.forum.models import Brigade, Post, Vote


class VoteForm(forms.Form):
    """No value takes the vote back."""

    value = forms.TypedChoiceField(choices=Vote.Value.choices, coerce=int, required=False)


class BrigadeForm(forms.Form):
    post = forms.ModelChoiceField(Post.objects.all())
    aim = forms.ChoiceField(choices=Brigade.Aim.choices)
