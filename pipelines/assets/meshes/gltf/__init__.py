"""glTF 2 and GLB. `reading` makes a model of a file, and each other module reads one part of the format."""
