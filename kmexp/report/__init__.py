"""All wording of results, for the terminal and the page, with the statistics and figures in it."""
