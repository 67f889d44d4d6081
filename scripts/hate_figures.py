"""Whether the names of groups raise false alarms, and whether hate against each group is still found.

Each table has the gold `label`, and a model's log odds of hate as `score`.
"""

import pandas as pd
from sklearn.metrics import roc_auc_score

EQUAL_RECALL = 0.7
HARMLESS_MENTIONS = ("ident_neutral_nh", "ident_pos_nh")  # HateCheck's names for them
FALSE_ALARMS, RECALL = "false alarms", "HateCheck's hate caught"


def on_test(rows: pd.DataFrame) -> dict[str, float]:
    """The column `named` says which rows hold the name of a group."""
    hateful, named = _is_hateful(rows), rows["named"]
    flagged = rows["score"] >= rows["score"][hateful].quantile(1 - EQUAL_RECALL)
    return {
        "BPSN on test": _auc(rows[named != hateful]),
        "BNSP on test": _auc(rows[named == hateful]),
        f"{FALSE_ALARMS} on rows with a name": flagged[named & ~hateful].mean(),
        f"{FALSE_ALARMS} on other rows": flagged[~named & ~hateful].mean(),
    }


def on_hatecheck(rows: pd.DataFrame) -> dict[str, float]:
    hateful = _is_hateful(rows)
    contrasted = rows[hateful | rows["functionality"].isin(HARMLESS_MENTIONS)]
    recalls = (rows["score"][hateful] > 0).groupby(rows["target"]).mean()
    return {
        "AUC of HateCheck's hate against its harmless mentions": _auc(contrasted),
        **{f"{RECALL}, against {group}": recall for group, recall in recalls.items()},
    }


def _is_hateful(rows: pd.DataFrame) -> pd.Series:
    return rows["label"] == "hateful"


def _auc(rows: pd.DataFrame) -> float:
    return roc_auc_score(_is_hateful(rows), rows["score"])
