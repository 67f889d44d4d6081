"""The methods, by the names that params.yaml and `--method` use.

Each is named as text, so that listing them imports no PyTorch and a run depends on its own method's code alone.
"""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pessimix.errors import PessimixError

if TYPE_CHECKING:
    from pessimix.training.methods.base import Method

METHODS = {
    "erm": "erm:Erm",
    "mos": "mos:Mos",
    "conf-reg": "conf_reg:ConfReg",
    "jtt": "jtt:Jtt",
    "risk": "risk:Risk",
    "eiil": "eiil:Eiil",
    "bai": "bai:Bai",
    "group-dro": "group_dro:GroupDro",
    "reweight-crt": "reweight_crt:ReweightCrt",
}


def method_path(name: str) -> str:
    """`module:Class` of a method."""
    if name not in METHODS:
        raise PessimixError(f'There is no method "{name}". The methods are {", ".join(METHODS)}.')
    return f"{__package__}.{METHODS[name]}"


def method_class(name: str) -> type[Method]:
    return resolve_name(method_path(name))
