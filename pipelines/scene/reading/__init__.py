"""From the text of a scene and of those that it includes to one document, and from a mistake back to its line."""
