"""What kernels run on: compiling, vectors and threads."""
