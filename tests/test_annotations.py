"""Python 3.14 reads a class's annotations late, when its own attributes hide the module's names."""

import ast

from tests.test_package import SOURCES


def hidden_names(cls):
    fields = [node for node in cls.body if isinstance(node, ast.AnnAssign)]
    methods = [node for node in cls.body if isinstance(node, ast.FunctionDef)]
    own = {field.target.id for field in fields} | {method.name for method in methods}
    used = (node for field in fields for node in ast.walk(field.annotation))
    return own & {node.id for node in used if isinstance(node, ast.Name)}


def test_no_attribute_hides_a_name_that_its_class_is_annotated_with():
    hidden = {
        f"{file.name}: {node.name}.{name}"
        for file in SOURCES
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.ClassDef)
        for name in hidden_names(node)
    }
    assert len(SOURCES) > 100 and not hidden
