"""glTF 2 and GLB: the container, its document, the arrays that accessors name, the node tree and the primitives."""
