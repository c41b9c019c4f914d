"""Makes a site of the Markdown as it reads in the repository.

MkDocs sees only `docs/`. These hooks add the README, the files that pages link to, and a reference
of the public names, and point each link at the page that stands for its file.
"""

import json
import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import teeter
import teeter.kit

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
OUTSIDE = {
    "index.md": ROOT / "README.md",
    "changelog.md": ROOT / "CHANGELOG.md",
    "contributing.md": ROOT / "CONTRIBUTING.md",
}
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+(?=[)#])")
_LANGUAGES = {".py": "python", ".toml": "toml", ".cff": "yaml"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    texts = {name: source.read_text("utf-8") for name, source in OUTSIDE.items()}
    for source in [*OUTSIDE.values(), *DOCS.glob("*.md")]:
        for link in _LINK.findall(source.read_text("utf-8")):
            target = (source.parent / link).resolve()
            if target.is_file() and (name := _page_of(target)).startswith("files/"):
                texts[name] = _notebook(target) if target.suffix == ".ipynb" else _listing(target)
    for name, text in (texts | {"reference.md": _reference()}).items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri.startswith("files/"):
        return markdown
    folder = OUTSIDE.get(page.file.src_uri, DOCS / page.file.src_uri).parent
    return _LINK.sub(lambda link: _page_of((folder / link[0]).resolve()), markdown)


def _page_of(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    elsewhere = f"files/{Path(os.path.relpath(path, ROOT)).as_posix()}.md"
    return next((name for name, source in OUTSIDE.items() if source == path), elsewhere)


def _listing(path: Path) -> str:
    code = _fenced(path.read_text("utf-8"), _LANGUAGES.get(path.suffix, "text"))
    return f"# `{path.relative_to(ROOT).as_posix()}`\n\n{code}"


def _notebook(path: Path) -> str:
    parts = []
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        parts.append(source if cell["cell_type"] == "markdown" else _fenced(source, "python"))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if picture := "".join(data.get("image/png", "")).strip():
                parts.append(f'<img alt="Output" src="data:image/png;base64,{picture}">')
            else:
                parts.append(_fenced("".join(output.get("text") or data["text/plain"]), "text"))
    return "\n\n".join(parts)


def _fenced(text: str, language: str) -> str:
    return f"````{language}\n{text.rstrip()}\n````"


def _reference() -> str:
    names = [name for name in teeter.__all__ if name != "agents"]
    names += [f"agents.{name}" for name in teeter.agents.__all__]
    names += [f"kit.{name}" for name in teeter.kit.__all__ if name not in names]
    functions_first = sorted(names, key=lambda name: name.rpartition(".")[2][0].isupper())
    return "\n\n".join(
        [
            "# Python names",
            "These are the signatures and docstrings of the names in `teeter` and `teeter.kit`. "
            "[Interface](interface.md) says which of their attributes are promised to stay.",
            *(f"::: teeter.{name}" for name in functions_first),
            "::: teeter.envs.adapters.aec.TeeterEnv\n    options: {heading: The environment}",
        ]
    )
