"""The report: tables, figures and templates."""
