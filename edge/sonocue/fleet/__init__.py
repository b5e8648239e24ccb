"""Many boxes at once, from a maintainer's computer, through the API that the page uses."""
