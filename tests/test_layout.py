import ast
from collections import Counter

from tests.support.shop import REPOSITORY


def test_no_two_classes_share_a_name():
    modules = (ast.parse(path.read_bytes()) for path in REPOSITORY.glob("judge/**/*.py"))
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
