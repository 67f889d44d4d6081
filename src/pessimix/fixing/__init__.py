"""Making a model stop relying on some cues, and checking that it has."""
