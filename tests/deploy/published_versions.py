"""Run by the SAM CLI's Python. For each set of parameters on stdin, prints the version that McpFunction gets.

It applies the template's two transforms, with the copies of them that the SAM CLI holds.
"""

import json
import sys
from pathlib import Path

from samcli.lib.cfn_language_extensions import process_template
from samcli.yamlhelper import yaml_parse
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

for parameters in json.load(sys.stdin):
    template = yaml_parse(Path(sys.argv[1]).read_text())
    template["Globals"]["Function"]["CodeUri"] = "s3://bucket/code"
    template["Resources"]["SharedLayer"]["Properties"]["ContentUri"] = "s3://bucket/layer"
    if "AWS::LanguageExtensions" in template["Transform"]:
        template = process_template(template, parameter_values=parameters)
    resources = Translator({}, Parser()).translate(template, parameters)["Resources"]
    print([(name, each["Properties"]) for name, each in resources.items() if each["Type"] == "AWS::Lambda::Version"])
