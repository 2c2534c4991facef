"""Portability: an Account as one archive, and an archive as an Account."""
