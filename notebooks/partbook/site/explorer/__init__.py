"""The book's explorer: static files in which a reader drags each detector's threshold."""
