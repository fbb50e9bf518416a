"""The pieces that the fuzzer joins into texts, for each language. ␣ is a space, ↵ a line end and § a new number."""


def _tokens(text):
    return [token.replace("␣", " ").replace("↵", "\n") for token in text.split()]


PLAIN = [*"\n\t\r \"'\\/.,:;=-_*#()[]{}<>|@&!?~^`aA1é漢\0\u2028\u0130²٣", "\n\n", "    ", "word ", "9" * 30]
MARKDOWN = PLAIN + _tokens("""
    ↵#␣ ↵##␣ ↵###␣A↵ ↵#␣Start↵ ↵##␣1.2.3↵ ↵```↵ ↵```js↵ ↵~~~ `` ↵---↵ ↵===↵ ↵+++↵ ↵-␣ ↵1.␣ ↵>␣ >␣ -␣ ↵| |␣---␣ ** ![ ](
    ](/a.md) ↵-␣[Start](/a.md) [a]:␣ http:// https://a.example/b {#id} <!-- --> {/* */} <div> </div> <Tabs> </Tabs> <a␣
    <a␣href=" <a␣id="x"> <TabItem␣label="A"> </TabItem> <script> <span␣hidden> /> ↵:::note↵ ↵:::↵ ↵import␣
    ↵export␣const␣ {% %} &amp; &#x110000; ↵title:␣ ↵url:␣ ↵date:␣ ↵Source:␣https://a.example/b↵ ↵URL:␣ <page> </page>
    <doc␣title="A"> </doc> Last␣updated␣ 2024-02-30 March␣5,␣2024 12:30 v1.2 Changelog Migrate␣to␣ getURLName snake_case
""")
HTML = PLAIN + _tokens("""
    <div> </div> <div␣id=a> <p> </p> <span> </span> <b> </b> <em> <em>* <a␣href="b#c"> <a␣name=n> </a> <h1> </h1>
    <h2␣id=x> </h2> <dl> </dl> <dt␣id=t> <dd> <ul> </ul> <ol␣start=9999999999> <li> <table> </table> <tr> <td> <th>
    <td␣colspan=1000␣rowspan=1000> <pre> </pre> <code> </code> <br> <hr> <img␣src=a> <blockquote> <details> <summary>
    <section␣id=s> <svg> <script> </script> <!-- --> &lt;a ``` <nav> <main> <article> <header> <template>
    <div␣class=note> <pre␣class=code-header> <span␣class=rightside> <div␣class=_attribution> <i␣id=§> <h3␣id=§>
    <dt␣id=§> <div␣id=§> <b␣class=§> <meta␣http-equiv=refresh␣content="0;url=/a"> <frameset> <select> <sup>
""")
MANIFEST = PLAIN + _tokens("""
    ↵[project]↵ ↵[dependencies]↵ ↵[[package]]↵ ↵[tool.poetry.dependencies]↵ ↵[options]↵ ↵name␣=␣ ↵version␣=␣
    ↵dependencies␣=␣ ↵install_requires␣=␣ ↵package␣=␣ "a" "1.2" ["a>=1"] [1] {} [] null true "dependencies": "packages":
    "version": "engines": "node_modules/a": {"a":␣"^1"} /* */ // ↵require␣( ↵go␣1.22 a␣v1.2.3 ↵-r␣ == >= ↵␣␣version␣
    a@^1: ↵␣␣/a@1.2: ↵python␣3.12 \\↵
""")
SETTINGS = MANIFEST + _tokens("""
    ↵registry= ↵@a:registry= ↵//a.example/:_authToken= ↵//a.example/:_password= https://a.example/ http://a:b@ ${ ${A}
    ${A:-b} ↵npmRegistryServer:␣ ↵npmScopes: ↵␣␣a: ↵[install]↵ ↵[install.scopes]↵ ↵[[tool.uv.index]]↵ ↵[[index]]↵
    ↵url␣=␣ "https://a.example/" ↵--index-url␣ ↵--extra-index-url␣ ↵[tool.uv.sources]↵ ↵[[tool.poetry.source]]↵ :99999
    ↵importers: ↵packages: &a␣ *a npm:b@ workspace:* "workspaces": ["**"]
""")
WRAPPERS = PLAIN + _tokens("""
    ↵<Tabs>↵ ↵</Tabs>↵ ↵<TabItem␣label="A">↵ ↵</TabItem>↵ <Note> </Note> ↵<Card␣title="A"␣href="/a" ↵<Steps>↵ ↵<Step␣
    ↵<CodeGroup>↵ ↵<Accordion␣title={ ↵<ParamField␣path="a">↵ ↵<Other> /> a={{ }} ↵:::note␣ ↵::::tabs↵ ↵:::↵ ↵!!!␣note␣
    ↵???+␣tip␣"A"↵ ↵===␣"A"↵ ↵␣␣␣␣ ↵///␣tab␣|␣A↵ ↵///↵ ↵{%␣tabs␣%}↵ ↵{%␣tab␣title="A"␣%} {%␣endtab␣%} {% ↵{{<␣hint␣>}}
    {{<␣/hint␣>}} ↵import␣A␣from␣"a"↵ ↵import␣{ ↵export␣const␣a␣=␣ ↵```js↵ ↵```↵ ↵-␣ ↵1.␣ ↵>␣ ↵##␣A↵ <pre> <!-- -->
""")
MYST = PLAIN + _tokens("""
    ↵```{note}↵ ↵````{tab-set}↵ ↵```{tab-item}␣A↵ ↵```{code-block}␣py↵ ↵```{eval-rst}↵ ↵:::{figure}␣a.png↵
    ↵```{toctree}↵ ↵```{py:function}␣f(a)↵ ↵```{list-table}↵ ↵```{math}↵ ↵```↵ ↵````↵ ↵:::↵ ↵:caption:␣ ↵---↵ ↵(§)=↵
    {ref}` {doc}`part` {py:class}`~a.B` {a} ␣<a>` [[part]] [[ ]] ↵#␣A↵ ↵*␣-␣ ↵␣␣-␣ ↵..␣note::␣
""")
INCLUDES = PLAIN + _tokens("""
    ↵--8<--␣"code.py"↵ ↵--8<--␣"code.py: ↵--8<--↵ ↵--8<--␣"page.md"↵ code.py part.md page.md ../ {!␣ !} {*␣ *}
    ↵{{#include␣ }} ↵<<<␣@/ ↵<!--@include:␣ --> ↵{%␣include␣" ␣%} ↵import␣P␣from␣"./part.md"↵ ↵<P␣/>↵
    ↵```py␣file=code.py #L1-L2 ↵```↵ ↵```{include}␣part.md↵ ↵```{literalinclude}␣code.py↵ ↵:lines:␣ ↵:pyobject:␣f
    ↵:start-after:␣ 1-2 ![[part]] ␣ln[1:2] ↵#␣--8<--␣[start:a]↵ ↵#␣ANCHOR:␣a↵ ↵//␣#region␣a↵
""")
RST = PLAIN + _tokens("""
    ↵A↵===↵ ↵B↵---↵ ↵..␣ ↵↵..␣note::␣ ↵↵..␣code-block::␣py↵↵ ↵↵..␣_§:↵ ↵↵..␣_a:␣b_↵ ↵↵..␣|a|␣replace::␣ |a| ↵↵..␣[#]␣
    [#]_ ↵↵..␣function::␣f(a)↵ ↵↵..␣class::␣§↵ ↵↵..␣module::␣m↵ ↵↵..␣list-table::↵↵ ↵↵..␣csv-table::↵↵ ↵↵..␣toctree::↵↵
    ↵↵..␣include::␣part.rst↵ ↵↵..␣include::␣page.rst↵ ↵↵..␣literalinclude::␣code.py↵ ↵␣␣␣:lines:␣ ↵↵..␣raw::␣html↵↵
    ↵↵..␣tabs::↵↵ ↵␣␣␣ ↵␣ ↵-␣ -␣ ↵#.␣ ↵:param␣a:␣ ::↵↵ ↵>>>␣ ↵|␣ ↵+---+---+ ↵|␣a␣|␣b␣| ↵===␣=== ↵--a␣␣ `` ** ␣* ␣`
    :ref:` :doc:`part` :class:`~a.B` ␣<a>` `_ a_␣ __ https://a.example/b a@b.example
""")
DOCSTRING = RST + _tokens("""
    ↵Args:↵␣␣␣␣ ↵Returns:↵ ↵Examples:↵ ↵Parameters↵----------↵ ↵Notes↵-----↵ ↵a␣:␣int ↵␣␣␣␣a␣(int):␣ a,␣ ↵:type␣a:␣
    ↵```↵ ↵..␣versionadded::␣ :a ↵...␣ ↵!!!␣note↵
""")
JSDOC = PLAIN + _tokens("""
    /** */ ↵␣*␣ ↵@param␣ ↵@returns␣ ↵@example↵ ↵@deprecated␣ ↵@see␣ ↵@default␣ {string}␣ [a=1] {@link␣ {@link␣a|b} ↵```↵
    <caption> </caption> https://a.example/b ↵//␣
""")
PYTHON = PLAIN + _tokens("""
    ↵def␣§(a,␣b=1):␣... ↵def␣f( ):␣... ↵class␣§(A):␣... ↵class␣A(A):↵␣␣␣␣ ↵class␣B(A,␣B):␣... ↵␣␣␣␣def␣§(self):␣...
    ↵␣␣␣␣§:␣int ↵@overload↵def␣f(§):␣... ↵@dataclass ↵␣␣␣␣@property ↵§␣=␣ ↵a␣=␣a ↵a␣=␣b.a ↵__all__␣=␣ ↵__all__␣+=␣["§"]
    ["a"] ␣+␣ ␣|␣ ↵from␣.␣import␣ ↵from␣.other␣import␣* ↵from␣....␣import␣a ↵import␣kit ␣as␣ ↵if␣TYPE_CHECKING:↵␣␣␣␣
    ↵try:␣ ↵else:␣ ↵del␣a ↵a.__doc__␣=␣ ↵type␣T␣=␣ ↵def␣__getattr__(name):␣ \"\"\" f"{ "\\N{ "\\x lambda:␣ Annotated[
    Doc("a") **a:␣Unpack[A] *,␣ .a
""")
TYPESCRIPT = PLAIN + _tokens("""
    ↵export␣function␣§(a:␣A):␣void; ↵export␣function␣f(§:␣A):␣void; ↵export␣interface␣§␣extends␣A␣{}
    ↵export␣interface␣A␣{ ↵export␣class␣B␣extends␣B␣{ §:␣A; §():␣this; ↵export␣type␣§␣=␣ ↵export␣type␣T␣=␣T
    ↵export␣const␣§:␣ ↵export␣namespace␣N␣{ ↵export␣enum␣E␣{ §, ↵export␣*␣from␣"./other"; ↵export␣*␣as␣§␣from␣"./index";
    ↵export␣{ a␣as␣§, ↵export␣default␣ ↵export␣=␣ ↵import␣a␣=␣ ↵declare␣module␣"kit"␣{ ↵declare␣global␣{ Omit<A,␣"a">
    Partial< typeof␣ import("./other") A .A ␣&␣ ␣|␣ => /**␣a␣*/ /** ↵///␣<reference␣path="index.d.ts"␣/>↵ ${
    ↵module.exports␣=␣ ↵exports.§␣=␣ require("./other") function(){}
""")
VERSIONS = PLAIN + _tokens("1 0 1.2.3 .0 .x v rc1 -beta.1 .post1 .dev0 +local 1! version␣ >= ␣||␣ ␣-␣ latest")
ADDRESSES = PLAIN + _tokens("""
    https://a.example/ http://[ // /docs/ ../ %2e %ff .html .md :99999 @v1 #subdirectory= git+https:// git+file:///
""")
SITEMAP = ADDRESSES + _tokens("""
    <url> </url> <loc> </loc> <lastmod> </lastmod> </urlset> <![CDATA[ ]]> &amp; &a; <!DOCTYPE␣a␣[ <a:b> 2024-02-29
    T12:00 0001-01-01 9999-12-31 +23:59 <url><loc>https://a.example/§</loc></url>
""")
INVENTORY = ADDRESSES + _tokens("↵§␣py:class␣1␣a.html#$␣- ↵a␣std:label␣-1␣ ␣py:a ␣1␣ $ ␣-")
ROBOTS = ADDRESSES + _tokens("↵User-agent:␣* ↵Disallow:␣/ ↵Allow:␣ ↵Crawl-delay:␣ ↵Sitemap:␣ *a $ nan inf")
GIT = PLAIN + _tokens(f"0000 0001 0004 ffff 0005a 000eversion␣2↵ 0008ERR␣ 003d{'a' * 40}␣refs/heads/main↵ 0006\x01a")
QUERY = PLAIN + _tokens("""
    rest␣ ios␣ api␣ in␣flutter␣ Error:␣ at␣a/b ?␣ ↵Traceback␣ ↵␣␣File␣"a.py",␣line␣1 ↵from␣a␣import␣ ↵import␣{
    }␣from␣"kit" ↵import␣a }␣=␣require("kit") /* // a.b getURLName
""")
