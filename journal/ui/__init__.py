"""`journal ui`: the report's views, served live to the journal's owner, with the means to change what they show."""
