"""Makes whole files of the manual's examples, most of which show only the lines that matter."""
from textwrap import dedent, indent

import yaml

# Stands for every definition that an example names by its path.
DEFINITION = """key: [id]
columns:
""" + "".join(f'  - {{name: {name}, type: "{kind}"}}\n' for kind, names in {
    "bigint": "id customer_id",
    "decimal(12,2)": "amount price credit_limit",
    "date": "birthday placed",
    "jsonb": "profile",
    "text": "status name email phone card country",
}.items() for name in names.split())

SOURCE = "source: {type: file, path: changes.jsonl}\n"
TARGET = "target: {type: sqlite, path: target.db}\n"
TABLES = "tables: [{source: orders}]\n"


def subscription(keys):
    given = yaml.load(keys, yaml.BaseLoader)
    keys += SOURCE * ("source" not in given) + TABLES * ("tables" not in given)
    keys += TARGET * given.keys().isdisjoint({"target", "targets"})
    return "subscriptions:\n  - name: example\n" + indent(keys, "    ")


def table(keys):
    return subscription("tables:\n  - source: orders\n" + indent(keys, "    "))


def whole_yaml(text):
    """Returns `config` or `cases`, and a file of that kind which holds the text."""
    text = dedent(text)
    content = yaml.load(text, yaml.BaseLoader)
    if isinstance(content, list):
        if "source" in content[0]:
            return "config", subscription("tables:\n" + text)
        if "name" in content[0]:
            return "cases", "schema: orders.yaml\ncases:\n" + text
        return "config", table("schema: orders.yaml\nexits:\n" + text)
    if "cases" in content:
        return "cases", text
    if "subscriptions" in content:
        return "config", text
    if content.keys() <= {"maps", "limits"}:
        return "config", text + subscription("lock_timeout: 1s\n")
    if "columns" in content:
        return "config", table("schema:\n" + indent(text, "  "))
    if "exits" in content:
        return "config", table("schema: orders.yaml\n" + text)
    return "config", subscription(text)


def whole_c(text):
    if "#include" in text:
        return text
    return ('#include "tables.h"\nRH_CLASSIC_EXIT(example) {\n'
            "const struct orders_source *order = pAfterRecordData;\n(void)order;\n" + text + "}\n")


def whole_cpp(fragments):
    """One file for all statements that stand alone, since the header takes longer to compile than they do."""
    return "#include <rowhook/exit.hpp>\n" + "".join(
        f"rowhook::Result example_{number}(rowhook::Call& call, [[maybe_unused]] long id,"
        f" [[maybe_unused]] rowhook::Decimal amount) {{\n{text}return rowhook::ok();\n}}\n"
        for number, text in enumerate(fragments))
