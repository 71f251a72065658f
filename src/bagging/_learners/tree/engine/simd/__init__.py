"""The language of the kernels: short vectors, bare pointers and packed arguments."""
