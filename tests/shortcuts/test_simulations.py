"""Error rates of whole audits, on synthetic rows where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from simulated import LABELS, answered, rows, weighing

import pessimix

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
FAIR = (0.002, 0.3)


def convicted(iid, ood, model, **options):
    found = pessimix.audit(
        predictions="answer", iid=answered(iid, model), ood=answered(ood, model), text="text", **options
    )
    return {finding.cue.short_name() for finding in found.shortcuts}, found


def test_noisier_labels_do_not_convict_a_fair_cue_and_a_shortcut_is_still_caught():
    model, results = weighing(fair=6, planted=4), []
    for seed in range(20):
        iid = rows(4000, seed, {"fair": FAIR, "planted": (0.02, 0.2)}, noise=0.03)
        ood = rows(4000, 100 + seed, {"fair": FAIR, "planted": (0.1, 0.1)}, noise=0.08)
        names, found = convicted(iid, ood, model)
        fair = next(finding for finding in found.patterns if finding.description == "“fair”")
        assert fair.relied_on and fair.spuriousness.interval[0] > 1  # it did weaken, and clearly
        results.append(names)
    print(f"fair: {sum('fair' in r for r in results)} of 20; planted: {sum('planted' in r for r in results)} of 20")
    assert sum(names != {"planted"} for names in results) <= 1


def test_a_common_reversed_shortcut_is_caught_on_300_ood_rows():
    model = weighing(fair=6, planted=4)
    for seed in range(20):
        iid = rows(2000, seed, {"fair": FAIR, "planted": (0.02, 0.3)}, noise=0.03)
        ood = rows(300, 100 + seed, {"fair": FAIR, "planted": (0.3, 0.02)}, noise=0.08)
        assert convicted(iid, ood, model)[0] == {"planted"}


def test_weakening_that_every_cue_shares_is_allowed_for():
    fair = {f"fair{number}": (0.002, 0.2) for number in range(6)}
    model = weighing(**dict.fromkeys(fair, 6), planted=4)
    iid = rows(12_000, 0, fair | {"planted": (0.02, 0.2)}, noise=0.03)
    ood = rows(12_000, 1, fair | {"planted": (0.1, 0.1)}, noise=0.22)
    names, found = convicted(iid, ood, model)
    kept = [
        np.log(f.spuriousness.ood_odds_ratio) / np.log(f.spuriousness.iid_odds_ratio)
        for f in found.with_verdict("relied on")
    ]
    assert names == {"planted"}
    assert np.median(kept) < 0.45  # so the margin alone would not have spared them


def test_a_model_that_ignores_every_word_is_rarely_flagged():
    """Its errors depend on the gold label alone. The words go with labels in distribution and not outside it."""
    vocabulary, labels = np.array([f"w{number}" for number in range(30)]), ["a", "b", "c"]
    confusion = np.array([[0.85, 0.1, 0.05], [0.3, 0.5, 0.2], [0.05, 0.25, 0.7]])
    generator = np.random.default_rng(0)

    def simulate(shares, boost):
        gold = generator.choice(3, 600, p=shares)
        chances = np.where(np.arange(30) % 3 == gold[:, None], boost, 1) * np.linspace(0.03, 0.2, 30)
        held = generator.random(chances.shape) < chances
        # The model reads the gold label off a word that is too rare to be a candidate.
        texts = [
            " ".join([f"k{label}x{generator.integers(1e9)}", *vocabulary[row]])
            for label, row in zip(gold, held, strict=True)
        ]
        return pd.DataFrame({"text": texts, "label": np.array(labels)[gold]})

    def model(texts):
        gold = [int(text[text.index("k") + 1]) if "k" in text else 0 for text in texts]
        return 0.1 + 0.7 * generator.multinomial(1, confusion[gold])

    trials, flagged, probed = 60, 0, 0
    for _ in range(trials):
        sets = {"iid": simulate([0.4, 0.3, 0.3], 4), "ood": simulate([0.2, 0.5, 0.3], 1)}
        found = pessimix.audit(
            model, **sets, text="text", labels=labels, cues={"mine": ["w3", "w6"]}, probed=10, probe_rows=15
        )
        flagged += any(finding.relied_on or finding.too_weak for finding in found.all)
        probed += sum(bool(finding.probes) for finding in found.all)
        assert found.summary.proved + found.summary.cleared + found.summary.inconclusive > 30
    print(f"{flagged} of {trials} audits flagged something")
    assert probed >= 10 * trials
    assert flagged <= 5  # 5% of 60 is 3, and 6 or more has a chance of 8%


def test_naming_the_templates_stops_them_from_passing_as_many_rows():
    """Each template has its own words and its own error rate. No word has any effect."""
    flagged = {None: 0, "template": 0}
    for seed in range(10):
        generator = np.random.default_rng(seed)
        template = np.repeat(np.arange(120), 15)
        texts = np.array([" ".join(f"w{number}" for number in generator.choice(30, 3)) for _ in range(120)])
        gold = template % 2
        wrong = generator.random(len(template)) < generator.beta(1, 2, 120)[template]
        texts = [f"{texts[number]} a{row} b{row} c{row}" for row, number in enumerate(template)]
        table = pd.DataFrame({"text": texts, "label": gold, "answer": gold ^ wrong, "template": template})
        for cluster in flagged:
            found = pessimix.audit(predictions="answer", iid=table, text="text", cluster=cluster)
            flagged[cluster] += bool(found.summary.proved)
    assert flagged[None] >= 8
    assert flagged["template"] <= 1


def test_a_real_pull_survives_the_templates():
    table = answered(rows(3000, 0, {"planted": (0.1, 0.1)}), weighing(planted=3)).assign(source=np.arange(3000) // 15)
    found = pessimix.audit(predictions="answer", iid=table, text="text", cluster="source")
    worst = found.with_verdict("relied on")[0]
    assert (worst.description, worst.label) == ("“planted”", LABELS[1])
