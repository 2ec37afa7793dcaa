"""What `fit` says about one clustering, made from its Choice and its Profile alone."""
