"""The widgets. They draw what the session says, and forward what the user does."""
