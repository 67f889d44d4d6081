"""The encoder, the mixture head, its penalty and rules, and the saved classifier."""
