"""Problems, trials, their history, and errors."""
