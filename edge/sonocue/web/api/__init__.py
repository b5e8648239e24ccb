"""The API that the staff's page and `sonocue fleet` share."""
