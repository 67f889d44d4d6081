"""Words and surface features, which the audit and the budgeted rule must read alike."""
