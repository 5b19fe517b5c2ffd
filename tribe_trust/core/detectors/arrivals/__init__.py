"""Who came together. These look at one proposition at a time, so they meet a live vote too."""
