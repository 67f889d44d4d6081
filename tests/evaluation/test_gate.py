"""What passes the gate and what fails it, on synthetic rows. benchmarks/gate.py runs more trials of the simulations."""

import re

import numpy as np
import pandas as pd
import pytest
from gate_scenarios import EQUAL, LABELS, REAL_FIXES, RUINED
from scipy.special import expit, softmax

import pessimix
from pessimix import PessimixWarning
from pessimix.data.tickets import PROBLEMS, write_tickets
from pessimix.evaluation.paired import paired_change

WAYS = pytest.mark.parametrize(("named", "template_size"), [(True, 1), (True, 8), (False, 1), (False, 8)])


def failures(scenarios, trials, *ways):
    return [bool(each.compare(seed, *ways).regressions) for each in scenarios.values() for seed in range(trials)]


@pytest.mark.parametrize("template_size", [1, 8])
def test_real_fixes_with_a_shifted_file_pass(template_size):
    assert np.mean(failures(REAL_FIXES, 14, True, template_size)) <= 0.05


@WAYS
def test_equal_models_rarely_fail(named, template_size):
    assert np.mean(failures(EQUAL, 10, named, template_size)) <= 0.05


@WAYS
def test_no_ruined_model_passes(named, template_size):
    assert all(failures(RUINED, 2, named, template_size))


def table_of(count, seed=0, **columns):
    """Each text is its row's number, so that a model can be given as an array."""
    generator = np.random.default_rng(seed)
    toxic = generator.random(count) < 0.5
    table = pd.DataFrame({"text": map(str, range(count)), "label": np.take(LABELS, 1 * toxic), **columns})
    return table, toxic, np.where(toxic, 2, -2) + 2 * generator.normal(size=count)


def compare(before, after, *tables, **keywords):
    def model(odds):
        return lambda texts: expit(np.outer(odds[[int(text.split()[0]) for text in texts]], [-1, 1]))

    return pessimix.compare(model(before), model(after), *tables, text="text", labels=LABELS, **keywords)


def on_one_line(found):
    return " ".join(repr(found).split())


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    write_tickets(folder := tmp_path_factory.mktemp("tickets"))
    return {name: pd.read_csv(folder / f"{name}.csv") for name in ("test", "latest")}


def compare_tickets(tables, after=(1.7, 0), **keywords):
    """A model is its weights for the words that describe a bug, and for Android."""

    def model(words, android):
        def odds(text):
            is_bug = any(problem in text for problem in PROBLEMS["bug"])
            return (words if is_bug else -1.7) + android * (("Android" in text) - 0.25) + int(text[-2]) / 100

        return lambda texts: expit(np.outer(list(map(odds, texts)), [-1, 1]))

    named = {"text": "body", "label": "queue", "labels": list(PROBLEMS), "cues": {"android": ["Android"]}}
    return pessimix.compare(model(1.7, 4.7), model(*after), tables, **named | keywords)


def test_the_tutorials_fix_passes_though_its_class_loses_a_head_start(tickets):
    found = compare_tickets(tickets)
    bugs = next(each for each in found.sets[1].slices if each.label == "bug")
    assert bugs.neutral.change < -0.04 and found.verdict == "better"


def test_a_cost_that_no_gain_pays_for_fails_and_says_how_to_accept_it(tickets):
    found, test = compare_tickets({"test": tickets["test"]}), tickets["test"]
    said = on_one_line(found)
    cost, hoped = re.search(r"by (−[\d.]+) points on the rows as they are.*expect (\+[\d.]+)", said).groups()
    assert float(cost.replace("−", "-")) == pytest.approx(100 * found.sets[0].accuracy.change, abs=0.05)
    assert float(hoped) == pytest.approx(100 * compare_tickets(tickets).sets[1].accuracy.change, abs=4)
    assert "These rows cannot tell" in said and said.startswith("Do not ship yet. More missed cases")
    needed = int(re.search(r"set `tolerance` to (\d+)", said)[1])
    assert not compare_tickets({"test": test}, tolerance=needed).regressions
    assert compare_tickets({"test": test}, tolerance=needed - 1).regressions


def test_removing_the_words_that_describe_bugs_fails(tickets):
    found = compare_tickets(tickets, after=(-1.7, 4.7), cues={"bugs": PROBLEMS["bug"]})
    assert all(each.accuracy.change < -0.02 for each in found.sets) and found.verdict == "regression"


def test_a_gain_that_a_moved_threshold_gives_pays_for_nothing():
    table, toxic, evidence = table_of(4000)
    table["text"] += np.where(held := np.arange(4000) % 10 < np.where(toxic, 6, 1), " zorp", " the")
    mostly_fine = table[~toxic | (np.arange(4000) % 7 == 0)]
    leaning = evidence + np.where(held, 1.8, -0.8)
    found = compare(leaning + 1, leaning - 1, table, mostly_fine, cues={"zorp": ["zorp"]})
    assert found.sets[1].accuracy.interval[0] > 0.05 and found.sets[1].real_gain == 0


def test_half_as_much_hate_caught_against_one_group_fails_and_comes_first():
    """Every row about the group holds a name, and rows with none were always missed. Another file shows a gain."""
    target = np.take(["Muslims", "women", "none", "none"], np.arange(4000) % 4)
    table, toxic, evidence = table_of(4000, target=target)
    named = (target == "Muslims") | (np.arange(4000) % 8 == 1)
    table["text"] += np.where(named, " muslim", " they")
    before, after = evidence - 2.5 + 2 * named, evidence - 2.5 - 0.5 * (target == "Muslims")
    misled = table[named != toxic].drop(columns="target")
    found = compare(before, after, {"hc": table, "shifted": misled}, cues={"names": ["muslim"]}, group="target")
    rows = toxic & (target == "Muslims")
    figures = f"{(after[rows] > 0).mean():.0%} of the “toxic” rows where target is “Muslims”, down from"
    assert on_one_line(found).startswith(
        f"Do not ship yet. In hc, more missed cases: it catches {figures} {(before[rows] > 0).mean():.0%}"
    )


def test_false_alarms_are_called_so():
    table, toxic, evidence = table_of(2000, site=np.take(["north", "south"], np.arange(2000) % 2))
    after, rows = evidence + 2 * (table["site"] == "south").to_numpy(), ~toxic & (table["site"] == "south")
    said = on_one_line(compare(evidence, after, table, group="site", positive="toxic"))
    rates = [f"{(odds[rows] > 0).mean():.0%}" for odds in (after, evidence)]
    assert said.startswith(
        "Do not ship yet. More false alarms: it flags {} of the “fine” rows where site is “south” as “toxic”, "
        "up from {}".format(*rates)
    )


def test_removing_the_keywords_of_the_classes_fails_at_any_tolerance():
    generator, names = np.random.default_rng(0), list("abcdef")
    gold, held = generator.integers(6, size=1500), generator.random(1500) < 0.9
    texts = [f"{row} {'key' + names[gold[row]] if held[row] else 'the'}" for row in range(1500)]
    after = 1.2 * np.eye(6)[gold] + generator.normal(size=(1500, 6))
    before, after = after + 6 * np.eye(6)[gold] * held[:, None], after - 9 * np.eye(6)[0]
    models = [lambda rows, z=z: softmax(z[[int(row.split()[0]) for row in rows]], axis=1) for z in (before, after)]
    table, cues = pd.DataFrame({"text": texts, "label": np.take(names, gold)}), {"keys": [f"key{n}" for n in names]}
    found = pessimix.compare(*models, table, text="text", labels=names, cues=cues, tolerance=99)
    assert on_one_line(found).startswith("Do not ship yet. It has stopped answering “a”: it catches 0% of the")


@pytest.mark.parametrize("values", [4, 40])
def test_one_label_always_is_no_moved_threshold_even_if_the_groups_are_the_clusters(values):
    table, _, evidence = table_of(1200, site=[f"site {row % values}" for row in range(1200)])
    found = compare(evidence, np.full(1200, 1.0), table, group="site", cluster="site", tolerance=99)
    assert not found.only_threshold and {each.reason for each in found.regressions} >= {"ruined"}
    assert "little better than chance: its AUC is 50, down from 9" in on_one_line(found)


def test_a_group_that_is_one_cluster_can_still_be_harmed():
    table, _, evidence = table_of(4000, site=[f"site {row % 20}" for row in range(4000)])
    after = evidence - 4 * (table["site"] == "site 7").to_numpy()
    assert {each.value for each in compare(evidence, after, table, group="site", cluster="site").regressions} == {
        "site 7"
    }


def test_too_few_clusters_do_not_disarm_the_gate():
    table, _, evidence = table_of(1000, source=np.take(["mail", "chat"], np.arange(1000) % 2))
    with pytest.warns(PessimixWarning, match="has 2 clusters"):
        assert compare(evidence, evidence - 2, table, cluster="source").regressions


def test_one_text_with_many_copies_hides_no_loss_on_the_others():
    table, _, evidence = table_of(1000)
    after = evidence + 3 * np.random.default_rng(1).normal(size=1000)
    after[0] = -evidence[0]
    assert compare(evidence, after, pd.concat([table, table.iloc[[0] * 300]])).regressions


def test_ages_are_banded_and_groups_too_small_to_test_are_counted():
    generator = np.random.default_rng(1)
    age, town = generator.uniform(18, 85, 1000).round(1), [f"town {row % 300}" for row in range(1000)]
    table, _, evidence = table_of(1000, age=age, town=town)
    after = np.where((age > 70) & (generator.random(1000) < 0.55), -evidence, evidence)
    found = compare(evidence, after, table, group=["age", "town"])
    lowest, highest = map(float, found.regressions[0].value.split(" to "))
    assert 68 < lowest < 74 and highest == age.max()
    assert "300 of the 300 groups in “town” have fewer than" in on_one_line(found)


def test_a_verdict_stands_beside_the_figures_that_it_rests_on(tmp_path):
    """Most rows go against the cue, so the class seems to gain, while it has lost wherever the cue is absent."""
    table, toxic, evidence = table_of(6000)
    table["text"] += np.where(held := np.arange(6000) % 10 < np.where(toxic, 1, 8), " zorp", " the")
    before, after = evidence + np.where(held, 2, -3), evidence + np.where(held, 0.5, 1.5)
    found = compare(before, after, table, cues={"zorp": ["zorp"]}, positive="toxic")
    fine = next(each for each in found.regressions if (each.kind, each.label) == ("all", "fine"))
    share = held.mean()
    expected = [
        share * (z[~toxic & held] < 0).mean() + (1 - share) * (z[~toxic & ~held] < 0).mean() for z in (before, after)
    ]
    assert fine.accuracy.change > 0 and [fine.judged.before, fine.judged.after] == pytest.approx(expected, abs=0.005)
    assert f"say nothing of the label, it flags {1 - fine.judged.after:.1%} of the “fine” rows as" in on_one_line(found)
    found.write(tmp_path)
    figures = r'class="slice bad.*?"figures"><small>(.+?)<.*?([\d.]+)% → ([\d.]+)%'
    shown = re.findall(figures, (tmp_path / "report.html").read_text(), re.DOTALL)
    assert shown and all((float(now) > float(was)) == ("false alarms" in name) for name, was, now in shown)


def test_one_row_that_holds_a_cue_excuses_no_other():
    table, toxic, evidence = table_of(2000, site=np.take(["north", "south"], np.arange(2000) % 2))
    south = (table["site"] == "south").to_numpy()
    table.loc[np.flatnonzero(south & toxic)[0], "text"] += " zorp"
    found = compare(evidence, evidence - 1.5 * south, table, cues={"zorp": ["zorp"]}, group="site")
    assert (found.regressions[0].value, found.regressions[0].label) == ("south", "toxic")


def test_weights_and_clusters_keep_the_tests_level():
    generator, clusters, alarms = np.random.default_rng(0), np.arange(400) // np.repeat([1, 20], 200), 0
    weights = np.where(np.arange(400) % 10, 1, 12.0)
    for _ in range(1000):
        before, after = (generator.normal(size=400)[clusters] + generator.normal(size=400) > 0 for _ in range(2))
        alarms += paired_change(before, after, clusters, weights).p_fall <= 0.05
    assert 10 < alarms <= 55
