"""template.yaml, with its references resolved as CloudFormation would."""

import re
from fnmatch import fnmatchcase

import yaml

from tests.needs import PROJECT

REGION, ACCOUNT = "us-east-1", "123456789012"


class _Loader(yaml.SafeLoader):
    pass


def _intrinsic(loader, name, node):
    value = loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value
    return {"Ref": value} if name == "Ref" else {f"Fn::{name}": value.split(".") if name == "GetAtt" else value}


_Loader.add_multi_constructor("!", _intrinsic)
TEMPLATE = yaml.load((PROJECT / "template.yaml").read_text(encoding="utf-8"), _Loader)
RESOURCES, GLOBALS = TEMPLATE["Resources"], TEMPLATE["Globals"]["Function"]
FUNCTIONS = {
    name: GLOBALS | resource["Properties"]
    for name, resource in RESOURCES.items()
    if resource["Type"] == "AWS::Serverless::Function"
}


def function_for(event_name):
    return event_name.title().replace("_", "") + "Function"


class Resolved:
    """`values` has what each resource turned out to be: {"Table": ..., "Table.Arn": ...}, and any parameters."""

    def __init__(self, values):
        defaults = {name: str(parameter["Default"]) for name, parameter in TEMPLATE["Parameters"].items()}
        arns = {f"{name}.Arn": f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}" for name in FUNCTIONS}
        self.values = defaults | arns | {"AWS::StackName": "docshelf"} | values

    def resolve(self, node):
        match node:
            case {"Ref": name}:
                return self.values.get(name, name)  # as `sam local invoke` does
            case {"Fn::GetAtt": parts}:
                return self.values[".".join(parts)]
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self.resolve({"Ref": found[1]}), text)
            case {"Fn::Equals": [one, other]}:
                return self.resolve(one) == self.resolve(other)
            case {"Fn::Not": [condition]}:
                return not self.resolve(condition)
            case {"Fn::And": conditions}:
                return all(map(self.resolve, conditions))
            case {"Fn::Condition": name}:
                return self.resolve(TEMPLATE["Conditions"][name])
            case {"Fn::If": [condition, yes, no]}:
                return self.resolve(yes if self.resolve(TEMPLATE["Conditions"][condition]) else no)
            case dict():
                return {key: self.resolve(value) for key, value in node.items()}
            case list():
                return list(map(self.resolve, node))
        return node

    def environment(self, function):
        return self.resolve(GLOBALS["Environment"]["Variables"] | FUNCTIONS[function]["Environment"]["Variables"])

    def statements(self, function):
        documents = [
            RESOURCES[policy]["Properties"]["PolicyDocument"] if isinstance(policy, str) else policy
            for policy in self.resolve(FUNCTIONS[function]["Policies"])
            if policy != "AWS::NoValue"
        ]
        return self.resolve([statement for document in documents for statement in document["Statement"]])

    def allows(self, function, action, resource, keys=()):
        return any(
            statement["Effect"] == "Allow"
            and _like(action, statement["Action"])
            and _like(resource, statement["Resource"])
            and _holds(statement.get("Condition", {}), keys)
            for statement in self.statements(function)
        )


def listed(value):
    return value if isinstance(value, list) else [value]


def _like(value, patterns):
    return any(fnmatchcase(value, pattern) for pattern in listed(patterns))


def _holds(condition, keys):
    wanted = {"ForAllValues:StringLike": True, "ForAllValues:StringNotLike": False}
    return all(
        _like(key, test["dynamodb:LeadingKeys"]) == wanted[operator]
        for operator, test in condition.items()
        for key in keys
    )
