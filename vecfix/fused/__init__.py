"""The `fused` engine: a whole graph as one loop of explicit SIMD vectors, compiled by LLVM."""
