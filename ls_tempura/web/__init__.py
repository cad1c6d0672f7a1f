"""One Flask application: the ML backend protocol, the JSON API and the pages."""
