"""Find the fixed model's candidate patterns. The cues that were removed are always among them."""

import math
from dataclasses import replace

from pessimix.model.manifest import Manifest
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import is_fixed, leave_empty
from pessimix.pipeline.preloading import AUDITS, rerun_with

SEARCHED_SHARE = 0.25  # of mining.examples. Attribution is slow, and every common word is a candidate without it


def mine_fixed(task: str, seed: int) -> None:
    if not is_fixed(task):
        leave_empty(paths.audit_result(task, "mined", paths.FIXED))
        return
    rerun_with(AUDITS)
    from pessimix.cues.kinds import cue_from_json
    from pessimix.pipeline.mine import mine_run, mining_settings

    manifest, settings = Manifest.read(paths.run(task, paths.FIXED, seed)), mining_settings(task)
    settings = replace(settings, examples=math.ceil(SEARCHED_SHARE * settings.examples), rule=manifest.rule)
    mine_run(task, paths.FIXED, seed, {cue["name"]: cue_from_json(cue) for cue in manifest.fixed_cues}, settings)
