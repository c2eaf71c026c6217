"""Server-sent events. Readers read the database; a wake-up only tells them when to look."""
