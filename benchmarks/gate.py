"""How often the gate fails real fixes, equal models and ruined ones, on seeded synthetic rows."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gate_scenarios import EQUAL, REAL_FIXES, RUINED


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--trials", type=int, default=200)
    trials = arguments.parse_args().trials
    print("| fails the gate, % | cue named | and templates | no cue named | and templates |\n|---|--:|--:|--:|--:|")
    for name, scenario in (REAL_FIXES | EQUAL | RUINED).items():
        cells = []
        for named, size in ((True, 1), (True, 8), (False, 1), (False, 8)):
            # With no cue named, every loss counts, so a fix is proved on the shifted rows alone.
            files = ("shifted",) if name in REAL_FIXES and not named else ("test", "shifted")
            failed = sum(bool(scenario.compare(seed, named, size, files).regressions) for seed in range(trials))
            cells.append(f"{100 * failed / trials:g}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
