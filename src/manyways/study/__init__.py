"""Ask and tell, the runner, and the choice of search."""
