"""Scores advice by whether this person will accept it, carry it out and reach their goal."""
