"""The page on which a person checks and corrects plans, and its server."""
