from pessimix.config.cues import GivenCues, cue_line, named_cues, quoted

__all__ = ["GivenCues", "cue_line", "named_cues", "quoted"]
