"""The `fused` engine runs a whole graph as one loop of explicit SIMD vectors, compiled by LLVM."""
