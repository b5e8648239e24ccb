"""A technician's work on the page: teaching a scanner's screen, and testing the result."""
