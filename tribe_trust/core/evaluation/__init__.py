"""What a backtest is made of: the rounds of a history, and the methods to compare with."""
