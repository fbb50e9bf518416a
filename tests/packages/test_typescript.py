"""The API that is read from a package's declarations or JavaScript."""

from pathlib import Path

import pytest

from docshelf_core.job import Job
from docshelf_core.sources.packages.npm.ecosystem import Npm
from docshelf_core.sources.packages.npm.typescript import loader
from docshelf_core.sources.packages.npm.typescript.jsdoc import to_markdown
from tests.harness import write_folder
from tests.packages.npm_registry import package_files


def contents_of(files, others=None, **manifest):
    project = write_folder(package_files("kit", files, **manifest) | (others or {}), "project")
    npm = Npm()
    return npm.read_installed(npm.installed(project, "kit"), pytest.fail, Job.lasting(20, 0))


def api(files, others=None, **manifest):
    """Each export by all its names."""
    exports = contents_of(files, others, **manifest).exports
    return {name: each for each in exports for name in (each.name, *each.aliases)}


def members(definition):
    """Its members by name, with the inherited ones."""
    found = {}
    for base in reversed(definition.bases):
        found |= members(base)
    return found | {member.name: member for member in definition.members}


def test_a_function_has_its_overloads_parameters_and_comment():
    text = """
/** Opens a store.
 * @param path - Where it is.
 */
export declare function open(path: string, { create }?: import("./options.js").Options<1>): Store;
/** @deprecated Pass a path. */
export declare function open(handle: number, ...rest: unknown[]): Store;
"""
    found = api({"index.d.ts": text})["open"]
    assert found.signature.splitlines() == [
        "function open(path: string, { create }?: Options<1>): Store",
        "/** @deprecated */ function open(handle: number, ...rest: unknown[]): Store",
    ]
    assert found.parameters == ["path", "create", "handle", "rest"]
    assert found.docs == "Opens a store.\n\n- `path`: Where it is.\n\n**One form is deprecated.** Pass a path."


def test_a_class_has_the_members_of_its_mixins():
    text = """
interface Dated { setDate(day: number): this }
declare class Plain { save(): void }
declare const Token_base: new (payload?: object) => Dated;
export declare class Token extends Token_base { sign(): string }
declare const Note_base: { new (...args: any[]): { tag(name: string): void } } & typeof Plain;
export declare class Note extends Note_base {}
export {};
"""
    found = api({"index.d.ts": text})
    assert set(members(found["Token"])) == {"setDate", "sign"}
    assert set(members(found["Note"])) == {"tag", "save"}


def test_conditions_patterns_and_private_imports_lead_to_declarations():
    exports = {
        ".": {"require": "./old.cjs", "import": {"types@<=4.0": "./old.d.cts", "default": "./dist/main.mjs"}},
        "./plugins/*": {"types": "./dist/plugins/*.d.ts", "default": "./dist/plugins/*.js"},
        "./plugins/secret": None,
        "./package.json": "./package.json",
    }
    files = {
        "old.d.cts": "export const old: 1",
        "dist/main.d.mts": 'export { save as store } from "./plugins/save.js"; export type * from "#shared"',
        "dist/shared.d.ts": "export type Id = string",
        "dist/plugins/save.d.ts": "export function save(): void; export const limit: 3",
        "dist/plugins/save.js": "",
        "dist/plugins/secret.d.ts": "export const secret: 1",
        "dist/plugins/secret.js": "",
    }
    found = api(files, exports=exports, imports={"#shared": "./dist/shared.js"})
    assert set(found) == {"store", "Id", "kit/plugins/save.save", "kit/plugins/save.limit"}
    assert found["store"] is found["kit/plugins/save.save"]
    assert found["store"].signature == "function store(): void"
    assert found["kit/plugins/save.limit"].module == "kit/plugins/save"


def test_without_exports_only_files_that_can_be_imported_are_entry_points():
    files = {
        **dict.fromkeys(["main.js", "server.js", "dist/inner.js"], ""),
        "typings/main.d.ts": "export const a: 1",
        "server.d.ts": "export default function (port: number): void;",
        "dist/inner.d.ts": "export const inner: 1",
    }
    found = api(files, main="main.js", types="typings/main")
    assert set(found) == {"a", "kit/server.server", "kit/server.default"}
    assert found["kit/server.default"].parameters == ["port"]


@pytest.mark.parametrize(("ending", "names"), [("", {"a", "b"}), ("export {}", {"a"})])
def test_a_declaration_file_exports_everything_unless_it_has_an_export_list(ending, names):
    assert set(api({"index.d.ts": f"export const a: 1\ndeclare const b: 2\n{ending}"})) == names


def test_types_are_followed_into_the_dependency_that_the_importer_gets():
    others = {
        **package_files("core", {"index.d.ts": "export const wrong: 1"}),
        **package_files("core", {"index.d.ts": "export const ref: 1"}, "2.0.0", "node_modules/kit/node_modules/core"),
        **package_files("@plain/base", {"index.js": ""}),
        **package_files("@types/plain__base", {"index.d.ts": "export class Base { close(): void }"}, "3.1.4"),
    }
    text = """export * from "core"; export { gone } from "absent"
import { Base } from "@plain/base"; export class App extends Base {}"""
    contents = contents_of({"index.d.ts": text}, others)
    found = {each.name: each for each in contents.exports}
    assert set(found) == {"ref", "gone", "App"}
    assert "close" in members(found["App"])
    assert found["gone"].signature == 'export { gone } from "absent"'
    assert contents.dependencies.items() >= {"core": "2.0.0", "@types/plain__base": "3.1.4"}.items()


def test_an_assigned_value_offers_its_namespace_its_members_and_what_is_added_to_them():
    types = {
        "index.d.ts": """/// <reference path="./lists.d.ts" />
export = kit; export as namespace kit;
declare const kit: kit.Static;
declare namespace kit { interface Static { (value: 1): void } type Size = number }""",
        "lists.d.ts": """import kit = require("./index");
declare module "./index" { interface Static { /** Splits. */ chunk(list: 1[], size: Size): 1[][] } }""",
        "chunk.d.ts": 'import { chunk } from "./index"; export = chunk;',
    }
    contents = contents_of({"index.js": ""}, package_files("@types/kit", types, "4.17.2"))
    found = {each.name: each for each in contents.exports}
    assert set(found) == {"kit", "chunk", "Static", "Size"}
    assert (found["chunk"].kind, found["chunk"].docs) == ("function", "Splits.")
    assert {"Static.chunk", "kit/chunk.default"} <= set(found["chunk"].aliases)
    assert found["Static"].members == []
    assert found["kit"].parameters == ["value"]
    assert contents.notes == ["Its API is read from @types/kit 4.17.2."]


def test_what_a_plugin_adds_is_listed_with_the_plugin():
    files = {
        "index.d.ts": "export class Day { add(): Day }",
        "utc.d.ts": 'export {}; declare module "kit" { interface Day { utc(): Day } }',
    }
    found = api(files)
    assert set(members(found["Day"])) == {"add"}
    assert set(found) == {"Day", "kit/utc"}
    assert [(each.name, *members(each)) for each in found["kit/utc"].uses] == [("kit/utc.Day", "utc")]


def test_members_come_from_bodies_bases_and_the_types_of_constants():
    text = """
declare class Base { constructor(size: number); protected grow(): void; private secret; #hidden; keep: 1; drop: 2 }
export declare class Box extends Base { static of(item: 1): Box; get full(): boolean; onOpen?: Handler | undefined }
type Handler = (event: Event) => void
type Named<T> = T & { name: string }
export type Slim = Named<Omit<Base, "drop">> & { own: true }
export declare const box: Partial<Box>
export declare enum Color { Red = 1, Blue }
export declare namespace tools.text { function trim(): void }
export {}"""
    found = api({"index.d.ts": text})
    box = members(found["Box"])
    assert set(box) == set(members(found["box"])) == {"grow", "keep", "drop", "of", "full", "onOpen"}
    assert found["Box"].signature == "class Box extends Base\nconstructor(size: number)"
    assert box["onOpen"].signature == "onOpen?: Handler | undefined\nonOpen(event: Event): void"
    assert set(members(found["Slim"])) == {"own", "name", "keep", "grow"}
    assert members(found["Slim"])["keep"] is box["keep"]
    assert found["Slim"].signature == 'type Slim = Named<Omit<Base, "drop">> & { … }'
    assert list(members(found["Color"])) == ["Red", "Blue"]
    assert found["tools.text.trim"].kind == "function"


def test_a_clients_methods_are_also_named_as_they_are_called():
    text = """declare class Messages { create(text: string): void; client: Client }
declare class Chat { messages: Messages }
declare class Client { chat: Chat }
export default Client"""
    (chat,) = api({"index.d.ts": text})["Client"].uses
    assert members(chat.uses[0])["create"].aliases == ["Client.chat.messages.create"]


def test_a_long_inline_type_gets_entries_for_its_members():
    options = "".join(f"/** Turns on part {number}. */ part{number}?: boolean;\n" for number in range(200))
    text = f"export interface Config {{ small: {{ a: 1 }}; parts?: {{ {options} }} }}"
    found = members(api({"index.d.ts": text})["Config"])
    assert [each.signature for each in found.values()] == ["small: { a: 1 }", "parts?: { … }"]
    assert members(found["parts"])["part199"].docs == "Turns on part 199."


def test_a_type_that_only_a_signature_names_is_kept():
    text = "type Options = { origin?: string }\nexport declare const cors: (options?: Options) => void\nexport {}"
    found = api({"index.d.ts": text})
    assert set(found) == {"cors"}
    assert [list(members(each)) for each in found["cors"].uses] == [["origin"]]


def test_syntax_that_the_grammar_lacks_loses_nothing():
    text = """export interface Route<in out T, out U = 1> {
  abstract?: boolean
  <A>(first: A): T
  /** With a path. */
  <B extends string | RegExp>(path: B, second: 2): T
  last: import("./x").Y<1> | 2
}"""
    found = api({"index.d.ts": "\ufeff" + text.replace("\n", "\r\n")})["Route"]
    assert (list(members(found)), found.parameters) == (["abstract", "last"], ["first", "path", "second"])
    assert found.signature.startswith("interface Route<in out T, out U = 1>\n<A>(first: A): T\n")
    assert found.docs == "With a path."


def test_global_declarations_and_declared_modules_are_the_api_of_a_script():
    text = 'declare function describe(title: string): void; declare module "files" { function read(): void }'
    assert set(api({"index.d.ts": text})) == {"describe", "files.read"}


def test_cycles_end():
    files = {
        "index.d.ts": 'export * from "./b"; export { x } from "./b"; export interface A extends B { a: 1 }\n'
        'import { B } from "./b"; export * as self from "./index"; export type T<X> = T<T<X>> & T<X>',
        "b.d.ts": 'export * from "./index"; export { x } from "./index"; import { A } from "./index"\n'
        "export interface B extends A { b: 1 }",
    }
    assert {"A", "T", "x", "self"} <= set(api(files))


def test_no_import_manifest_or_link_leads_out_of_the_package():
    outside = write_folder({"secret.d.ts": "export const secret: 1"}, "project") / "secret.d.ts"
    Path("project/node_modules/kit").mkdir(parents=True)
    Path("project/node_modules/kit/linked.d.ts").symlink_to(outside)
    text = f'export * from "../../secret"; export * from "./linked"; export * from "{outside}"; export const own: 1'
    exports = {".": "./index.d.ts", "./up": "./../../secret.d.ts", "./all/*": "./../../*.d.ts"}
    assert set(api({"index.d.ts": text}, exports=exports)) == {"own"}


def test_a_file_past_the_limit_is_a_note(monkeypatch):
    monkeypatch.setattr(loader, "MAX_FILE_BYTES", 100)
    files = {"index.d.ts": 'export * from "./dist/big"; export const a: 1', "dist/big.d.ts": "export const b: 1\n" * 9}
    contents = contents_of(files)
    assert [each.name for each in contents.exports] == ["a"]
    assert "Part of the API is missing" in contents.gaps[0]


@pytest.mark.parametrize(
    "text",
    [
        "/** Adds. */\nexport function add(a, b = 1) {}",
        "// Adds.\nconst plus = (a, b) => a + b\nexport { plus as add }",
        "/** Adds. */\nexports.add = function (a, b) {}",
        "module.exports = {\n/** Adds. */\nadd(a, b) {}, _private() {} }",
        "module.exports = require('./lib/add')",
        "const { add } = require('./lib/add'); module.exports = { add }",
        "exports.add = void 0; __exportStar(require('./lib/add'), exports)",
        "var m = require('./lib/add')\nObject.defineProperty(exports, 'add', { get: function () { return m.add } })",
        "var all = {}; __export(all, { add: () => add });\n/** Adds. */\nfunction add(a, b) {}",
        "if (small) module.exports = require('./lib/add'); else module.exports = require('./lib/add')",
        "(function (root, make) { module.exports = make() })(this, function () { var api = {}\n"
        "/** Adds. */\napi.add = function (a, b) {}; return api })",
    ],
)
def test_javascript_is_read_in_the_forms_that_people_and_compilers_write(text):
    contents = contents_of({"index.js": text, "lib/add.js": "/** Adds. */\nmodule.exports.add = (a, b) => a + b"})
    found = {each.name: each for each in contents.exports}
    assert (found["add"].kind, found["add"].parameters, found["add"].docs) == ("function", ["a", "b"], "Adds.")
    assert set(found) <= {"add", "kit", "api"}
    assert contents.language == "js" and "no type declarations" in contents.notes[0]


def test_a_prototype_gives_members_and_no_code_runs():
    text = """require("fs").writeFileSync("ran", "")
function Queue(size) {}
Queue.prototype.push = async function (item) { return item }
exports = module.exports = Queue
exports.version = "1" """
    found = api({"index.js": text})
    assert set(found) == {"Queue", "default", "version"}
    assert members(found["Queue"])["push"].signature == "async push(item)"
    assert not list(Path().rglob("ran"))


def test_a_comment_becomes_markdown():
    comment = """/**
     * Reads a {@link Store} or {@link https://kit.test/a | a file}.
     * ```ts
     * @decorated class A {}
     * ```
     * @category Files
     * @param {{a: 1}} [options={}] - The options,
     * on two lines.
     * @returns {string} The text.
     * @example
     *   # not a heading
     *   read()
     * @deprecated Use `load`.
     */"""
    assert to_markdown(comment).split("\n\n") == [
        "**Deprecated.** Use `load`.",
        "Reads a `Store` or [a file](https://kit.test/a).\n```ts\n@decorated class A {}\n```",
        "- `[options={}]` (`{a: 1}`): The options,\n  on two lines.",
        "Returns: `string` The text.",
        "```js\n# not a heading\nread()\n```",
    ]


def test_named_imports_are_spelled_as_exports():
    code = """import kit, { a, type B, c as d, /* e, */ } from "kit"
import { f } from 'kit/part'; import { other } from "kit-other"; import type { G } from "kit"
const { h: renamed } = require("kit")"""
    assert Npm().imported_names(code, "kit") == ["a", "B", "c", "kit/part.f", "G", "h"]
