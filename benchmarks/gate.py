"""How often the gate fails real fixes, equal models and ruined ones, on seeded synthetic rows."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gate_scenarios import EQUAL, EQUAL_ON_MANY, PROMPTS, REAL_FIXES, REFUSING, RUINED, RUINED_ON_ONE

# The cue, and the rows of a template.
WAYS = {
    "a word named": (True, 1),
    "and templates": (True, 8),
    "a column named": ("column", 1),
    "no cue named": (False, 1),
    "and templates ": (False, 8),
}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--trials", type=int, default=200, help="of each case that should pass")
    arguments.add_argument("--harmed-trials", type=int, default=200, help="of each case that should fail")
    given = arguments.parse_args()
    print(f"| fails the gate, % | trials | {' | '.join(WAYS)} |\n|---|--:|{'--:|' * len(WAYS)}")
    for cases, trials in (
        (REAL_FIXES | EQUAL | PROMPTS | EQUAL_ON_MANY, given.trials),
        (RUINED | REFUSING | RUINED_ON_ONE, given.harmed_trials),
    ):
        for name, scenario in cases.items():
            cells = []
            for named, size in WAYS.values():
                if named and name in EQUAL_ON_MANY | RUINED_ON_ONE:
                    cells.append("")
                    continue
                # With no cue named, every loss counts, so a fix is proved on the shifted rows alone.
                files = {"files": ("shifted",)} if name in REAL_FIXES and not named else {}
                failed = sum(bool(scenario.compare(seed, named, size, **files).regressions) for seed in range(trials))
                cells.append(f"{100 * failed / trials:.3g}")
            print(f"| {name} | {trials} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
