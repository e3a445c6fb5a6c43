"""This is the function library. It is built from the primitives alone, so every engine gives the same bits."""
