"""What is known of each account: its activity, record, credit, tier and risk."""
