"""Can this host measure, how noisy is it, and what should be fixed?"""
