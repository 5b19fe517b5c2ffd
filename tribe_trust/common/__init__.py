"""What both apps use. It knows nothing of topics or of advice."""
